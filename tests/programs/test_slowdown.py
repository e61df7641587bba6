"""The real slowdown, from the stopwatch's logs of simulated runs."""

import pytest

from bench.slowdown import ISSUE, WAIT, Calls, Log, Loop, compare, counterpart

US = 1000


class Run:
    """One stream. Times are given in microseconds."""

    def __init__(self, thread=1):
        self.thread, self.now, self.gpu_free, self.rows = thread, 0, 0, []

    def call(self, kind, end):
        self.rows.append((self.now, end, self.thread, kind))
        self.now = end

    def launch(self, count, host, gpu):
        for _ in range(count):
            self.call(ISSUE, self.now + host * US)
            self.gpu_free = max(self.gpu_free, self.now) + gpu * US

    def wait(self, own=0):
        self.call(WAIT, max(self.now, self.gpu_free) + own * US)

    def sleep(self, time):
        self.now += time * US

    def loop(self, body, pauses=0):
        issued, start = self.now, max(self.now, self.gpu_free)
        body()
        self.main = Loop(self.thread, issued + 1, start, max(self.now, self.gpu_free), pauses)

    @property
    def calls(self):
        return Calls(*zip(*sorted(self.rows)))


def slowdown(script):
    traced, untraced = Run(thread=5), Run(thread=9)
    script(traced, True)
    script(untraced, False)
    found = compare(traced.main, traced.calls, untraced.calls)
    return pytest.approx(found.traced_ns / found.untraced_ns - 1, abs=0.01), found.marks


def test_start_up_and_what_follows_are_left_out():
    def script(run, traced):
        run.launch(1, 90000 if traced else 20000, 1)
        run.loop(lambda: run.launch(1000, 6 if traced else 4, 1))
        run.wait()
        run.sleep(50000 if traced else 10000)
        run.wait()

    assert slowdown(script) == (0.5, set())


def test_a_host_that_runs_ahead_is_timed_to_the_end_of_the_work():
    def script(run, traced):
        run.launch(1, 4, 30000)
        run.loop(lambda: run.launch(500, 6 if traced else 4, 110 if traced else 100))
        run.wait(own=9000)

    assert slowdown(script) == (0.1, set())


def test_a_host_that_runs_ahead_only_when_untraced():
    def script(run, traced):
        run.loop(lambda: run.launch(1000, 6 if traced else 3, 5))
        run.wait()

    assert slowdown(script) == (0.2, set())


def test_a_late_wait_is_not_taken():
    def script(run, traced):
        run.loop(lambda: run.launch(1000, 6 if traced else 4, 1))
        run.sleep(80000)
        run.wait()

    assert slowdown(script) == (0.5, {"no wait"})


def test_a_paced_loop_is_judged_by_its_latency():
    def script(run, traced):
        def frames():
            for frame in range(50):
                run.now = frame * 1000 * US
                run.launch(20, 5 if traced else 4, 0)
                run.wait()

        run.loop(frames, pauses=49)

    assert slowdown(script) == (0.25, {"paced"})


@pytest.mark.parametrize("tuning, steps", [(300, 1000), (10, 1000), (100, 1500), (100, 700)])
def test_counts_that_differ_are_compared_for_each_call(tuning, steps):
    def script(run, traced):
        run.launch(100 if traced else tuning, 500, 1)
        run.loop(lambda: run.launch(1000 if traced else steps, 6 if traced else 4, 1))
        run.wait()

    assert slowdown(script) == (0.5, {"counts differ"})


def test_calls_that_differ_only_after_the_loop_do_not_shift_it():
    def script(run, traced):
        run.loop(lambda: run.launch(1000, 6 if traced else 4, 1))
        run.wait()
        run.sleep(50_000)
        run.launch(20 if traced else 70, 4, 1)
        run.wait()

    assert slowdown(script) == (0.5, set())


def test_another_threads_calls_do_not_shift_the_loop():
    def script(run, traced):
        run.loop(lambda: run.launch(1000, 6 if traced else 4, 1))
        run.wait()
        run.rows += [(at, at + 9, 77, WAIT) for at in range(0, run.now, 50 * US)]

    assert slowdown(script) == (0.5, set())


def test_processes_pair_by_rank_then_by_work_then_by_order():
    def logs(*processes):
        return [Log(pid, rank, Calls(*[[0] * count] * 4)) for pid, rank, count in processes]

    def partner(own, others):
        return counterpart(own[1], own, others).pid

    assert partner(logs((1, 0, 5), (2, 1, 5)), logs((3, 1, 6), (4, 0, 5))) == 3
    assert partner(logs((1, -1, 5), (2, -1, 90)), logs((3, -1, 91), (4, -1, 5))) == 3
    assert partner(logs((1, -1, 5), (2, -1, 5)), logs((3, -1, 5), (4, -1, 5))) == 4
