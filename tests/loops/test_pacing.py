"""A wait for the next frame or request is pacing; a fixed pause that starves the GPU is not."""

import pytest
from support.program import MS, US, Program

from .host import Host


def run(pause, frames=200, kernel=lambda dice: 200 * US, states=True):
    program = Program(noise=0.02)
    main, dice = program.main, program.random
    host = Host(main)
    for frame in range(frames):
        main.launch("filter", kernel(dice))
        host.sync()
        pause(host, program.start + (frame + 1) * MS - main.now, dice)
    if not states:
        program.rows["thread_states"].clear()
    return program


def uneven(dice):
    return dice.randint(100 * US, 600 * US)


def sleep_until_due(host, left, dice):
    host.sleep(left + dice.randint(0, 4 * US))


def sleep_until_tick(host, left, dice):
    sleep_until_due(host, left % MS, dice)


def timer(host, left, dice):
    since = host.thread.now - host.origin
    host.sleep(3 * MS - since % (3 * MS) + dice.randint(0, 12 * US))


def rest_of_frame(host, left, dice):
    worked = host.thread.now - host.thread.program.rows["api_calls"][-2]["start_ns"]
    host.sleep(3137 * US - worked + dice.randint(0, 12 * US))


def spiky(dice):
    return 2700 * US if dice.random() < 0.07 else 200 * US


PACED = {
    "steady work on a clock": dict(pause=sleep_until_due),
    "few uneven frames": dict(pause=sleep_until_due, frames=12, kernel=uneven),
    "few steady frames": dict(pause=sleep_until_due, frames=30),
    "frames skipped": dict(pause=sleep_until_tick, kernel=spiky, frames=400, states=False),
    "no thread state": dict(pause=sleep_until_due, states=False),
    "few frames on a timer, no thread state": dict(pause=timer, frames=60, states=False),
    "a sleep for the rest of the frame": dict(pause=rest_of_frame, frames=600, states=False),
    "spinning until due": dict(pause=lambda host, left, dice: host.spend(left)),
    "long fixed sleep": dict(pause=lambda host, left, dice: host.sleep(10700 * US), frames=20),
    "requests": dict(pause=lambda host, left, dice: host.sleep(int(dice.expovariate(0.3 / MS)))),
}
FREE = {
    "fixed host work": dict(pause=lambda host, left, dice: host.spend(800 * US)),
    "long host work": dict(pause=lambda host, left, dice: host.spend(30 * MS)),
    "uneven host work": dict(pause=lambda host, left, dice: host.spend(uneven(dice))),
    "fixed sleep": dict(pause=lambda host, left, dice: host.sleep(MS + dice.randint(0, 9 * US))),
    "fixed sleep, uneven work": dict(pause=lambda host, left, dice: host.sleep(MS), kernel=uneven),
    "host work, no thread state": dict(
        pause=lambda host, left, dice: host.spend(dice.randint(2900 * US, 2930 * US)), states=False
    ),
    "no pause": dict(pause=lambda host, left, dice: None),
}


@pytest.mark.parametrize("case", PACED)
def test_paced(analyse, case):
    (loop,) = analyse(run(**PACED[case]))["loops"]
    assert loop["paced"] and loop["p50_ns"] < 700 * US


@pytest.mark.parametrize("case", FREE)
def test_free_running(analyse, case):
    (loop,) = analyse(run(**FREE[case]))["loops"]
    assert not loop["paced"]


def test_deadline_makes_a_sleep_the_wait_for_the_next_frame(analyse):
    (loop,) = analyse(run(**FREE["fixed sleep"]), "--deadline", "1ms")["loops"]
    assert loop["paced"] and loop["deadline_misses"] == 0


@pytest.mark.parametrize(("name", "paced"), [("enumerate(DataLoader)", False), ("camera", True)])
def test_a_steady_wait_for_a_data_loader_is_not_pacing(analyse, name, paced):
    def wait(host, left, dice):
        with host.thread.range(name):
            host.sleep(110 * MS)

    assert analyse(run(wait, frames=20))["loops"][0]["paced"] == paced


def test_slow_first_frames_miss_their_deadline(analyse):
    times = iter([8 * MS] * 6 + [200 * US] * 94)
    program = run(lambda host, left, dice: host.sleep(20 * MS), 100, lambda dice: next(times))
    report = analyse(program, "--deadline", "5ms")
    assert report["loops"][0]["deadline_misses"] == 5
    assert "1 of the loop's first iterations ran past the deadline" in " ".join(report["notes"])


def test_a_sync_before_a_sleep_says_that_the_sleep_may_set_the_pace(analyse):
    def why(pause):
        findings = analyse(run(lambda host, left, dice: pause(host, 137 * US)))["findings"]
        return next(each["why"] for each in findings if each["rule"] == "explicit-sync")

    assert "sets the pace" in why(Host.sleep)
    assert "sets the pace" not in why(Host.spend)


@pytest.mark.parametrize("pause", [1 * MS, 4 * MS, 5 * MS, 40 * MS])
def test_with_no_thread_state_a_long_pause_has_two_readings(analyse, pause):
    def work(host, left, dice):
        host.spend(pause + dice.randint(0, pause // 100))

    report = analyse(run(work, states=False))
    assert report["loops"][0]["pacing"] == "unknown"
    assert "As work" in report["verdict"]["text"] and "as a wait" in report["verdict"]["text"]
    assert report["findings"][0]["rule"] == "idle-gap"
    assert analyse(run(work))["loops"][0]["pacing"] == "free-running"


def test_a_window_of_few_frames_is_paced_as_its_loop_is(analyse):
    program = run(**PACED["no thread state"])
    report = analyse(program, "--from", "100ms", "--to", "107ms")
    assert report["verdict"]["kind"] == "paced" and report["loops"][0]["iterations"] <= 7
    assert not report["findings"]
