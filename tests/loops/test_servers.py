"""A server has one distribution of latencies, and its slow requests have workers and causes."""

import itertools
import json
import math
import random
from pathlib import Path

import pytest
from support.program import MS, SECOND, US, Program
from support.workloads import barrier_job, report, write_job

from loops.servers import Server, Worker, arrivals, classify, embed, processes, replay


def sized(worker, number):
    return classify(worker, number, random.Random(number).lognormvariate(0, 0.5))


def mixed(*handlers):
    return lambda worker, number: random.Random(number).choice(handlers)(worker, number)


def generate(worker, number):
    thread, stream = worker.thread, worker.stream
    yield thread.launch("prefill", 200 * US, stream, at="server.cu:61 generate")
    for _ in range(random.Random(number).randint(2, 20)):
        yield thread.launch("decode", 50 * US, stream, at="server.cu:63 generate")
        yield thread.launch("sample", 10 * US, stream, at="server.cu:64 generate")
        yield worker.sync(stream, at="server.cu:65 generate")


def assert_distribution(loop, latencies):
    ordered = sorted(latencies)
    assert loop["serves"] and loop["iterations"] == len(ordered)
    for key, share in ("p50_ns", 0.5), ("p99_ns", 0.99), ("max_ns", 1):
        assert loop[key] == ordered[math.ceil(share * len(ordered)) - 1]


def outermost(result):
    return [loop for loop in result["loops"] if loop["parent"] is None]


def words(text):
    return " ".join(text.split())


SERVERS = {
    "quiet pool": (dict(threads=4), 2 * MS, classify),
    "busy pool": (dict(threads=4), 170 * US, classify),
    "large pool": (dict(threads=16), 100 * US, classify),
    "one worker": (dict(threads=1), 900 * US, classify),
    "one stream": (dict(threads=4, one_stream=True), 900 * US, classify),
    "no thread states": (dict(threads=4, states=False), 2 * MS, classify),
    "a thread each": (dict(threads=0), 2 * MS, classify),
    "a thread each, overlapping": (dict(threads=0), 300 * US, classify),
    "a thread each, two endpoints": (dict(threads=0), 2 * MS, mixed(classify, embed)),
    "a thread each, tokens": (dict(threads=0), 3 * MS, generate),
    "sizes": (dict(threads=4), 2 * MS, sized),
    "three endpoints": (dict(threads=4), 2 * MS, mixed(classify, embed, replay)),
    "endpoints in turn": (dict(threads=1), 2 * MS, lambda w, n: (embed, classify)[n % 2](w, n)),
    "a rare endpoint": (dict(threads=4), 2 * MS, mixed(*[embed] * 30, classify)),
    "one worker, two endpoints": (dict(threads=1), 2 * MS, mixed(classify, embed)),
    "graphs": (dict(threads=4), 2 * MS, replay),
    "tokens": (dict(threads=4), 3 * MS, generate),
}


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("name", SERVERS)
def test_one_distribution_over_all_workers(analyse, name, seed):
    options, every, handler = SERVERS[name]
    server = Server(**options).serve(arrivals(400, every, seed), handler)
    result = analyse(server.program)
    (loop,) = outermost(result)
    assert_distribution(loop, server.latencies.values())
    assert loop["threads"] == len(set(server.served_by.values()))
    assert result["verdict"]["kind"] == "paced"
    assert not [slow for slow in loop["slow"] if slow["cause"].startswith("host")]


def warm_up(worker, rounds, stall):
    """The handler's calls from other lines, held up as by a lock that all workers want."""
    thread, stream = worker.thread, worker.stream
    thread.malloc(1 << 20, at="server.cu:70 warm_up")
    for _ in range(rounds):
        for layer in range(4):
            thread.launch(f"layer_{layer}", 100 * US, stream, at=f"server.cu:7{layer + 1} warm_up")
            worker.sleep(stall)
        worker.sync(stream, at="server.cu:76 warm_up")
        worker.sleep(stall)


@pytest.mark.parametrize("handler", [classify, mixed(classify, embed)], ids=["one", "two"])
@pytest.mark.parametrize("rounds, stall", [(0, 0), (1, 0), (3, 0), (3, 4 * MS)])
@pytest.mark.parametrize("threads", [2, 4])
def test_a_workers_set_up_is_no_request(analyse, threads, rounds, stall, handler):
    server = Server(threads)
    for worker in server.pool:
        warm_up(worker, rounds, stall)
    server.serve([100 * MS + time for time in arrivals(400, 2 * MS)], handler)
    assert_distribution(analyse(server.program)["loops"][0], server.latencies.values())


def test_a_workers_first_request_keeps_its_one_off_calls(analyse):
    ready = set()

    def lazy(worker, number):
        steps = classify(worker, number)
        yield next(steps)
        if worker.thread.id not in ready:
            ready.add(worker.thread.id)
            worker.thread.malloc(1 << 20, at="server.cu:19 classify")
        yield from steps

    server = Server()
    for worker in server.pool:
        warm_up(worker, 1, 0)
    server.serve([100 * MS + time for time in arrivals(400, 2 * MS)], lazy)
    (series,) = analyse(server.program)["loops"][0]["series"]
    assert series["latencies_ns"][-399:] == [server.latencies[number] for number in range(1, 400)]


def test_pools_with_different_code_are_one_server(analyse):
    server = Server(threads=2)
    server.serve(arrivals(200, 2 * MS))
    first = list(server.latencies.values())
    server.serve(arrivals(150, 3 * MS, 2), embed, [server.hire(), server.hire()])
    (loop,) = analyse(server.program)["loops"]
    assert_distribution(loop, first + [server.latencies[number] for number in range(150)])
    assert [(kind["name"], kind["requests"]) for kind in loop["endpoints"]] == [
        ("server.cu:21 classify()", 200),
        ("server.cu:41 embed()", 150),
    ]


def test_the_stages_of_a_pipeline_are_not_more_requests(analyse):
    server = Server(threads=1)
    times = arrivals(200, 5 * MS)
    server.serve(times, embed)
    server.serve([time + 400 * US for time in times], classify, [server.hire()])
    assert analyse(server.program)["loops"][0]["iterations"] == 200


def test_a_request_is_slow_only_beside_its_own_kind(analyse, gapscope):
    def handler(worker, number):
        return embed(worker, number) if number % 7 else classify(worker, number, 1 + (number == 70))

    server = Server().serve(arrivals(400, 2 * MS), handler)
    (slow,) = analyse(server.program)["loops"][0]["slow"]
    assert (slow["index"], slow["thread"], slow["cause"]) == (70, server.served_by[70], "gpu-work")
    assert slow["extra_ns"] == pytest.approx(400 * US, rel=0.05)
    assert "2,000 blocks instead of 1,000" in slow["evidence"]
    assert "server.cu:21 classify() 58 " in words(gapscope("report", server.program.write()).stdout)


@pytest.mark.parametrize("handler, cause", [(sized, "gpu-work"), (generate, "extra-work")])
def test_a_large_request_is_not_blamed_on_those_that_it_meets(analyse, handler, cause):
    loop = analyse(Server().serve(arrivals(400, 2 * MS), handler).program)["loops"][0]
    assert {slow["cause"] for slow in loop["slow"]} == {cause}
    assert loop["crowding"] is None


def test_another_workers_kernel_in_the_way(analyse):
    server = Server(one_stream=True).serve(arrivals(400, 2 * MS))
    result = analyse(server.program)
    loop = result["loops"][0]
    assert len(loop["slow"]) > 20
    for slow in loop["slow"]:
        assert slow["cause"] == "other-stream" and "launched by thread" in slow["evidence"]
        assert f"thread {slow['thread']} " not in slow["evidence"]
    assert loop["crowding"]["beside_p50_ns"] > 1.5 * loop["crowding"]["alone_p50_ns"]
    (finding,) = [one for one in result["findings"] if one["rule"] == "jitter"]
    assert "another request's" in finding["fix"]


def python_handler(before_launch):
    def handler(worker, number):
        for layer in range(8):
            if layer:
                yield before_launch(worker, number, layer)
            at = [f"serve.py:{10 + layer} handle", "/lib/libtorch_cuda.so!at::native::add"]
            worker.thread.launch(f"layer_{layer}", 5 * US, worker.stream, at=at)
        yield worker.sync(worker.stream, at="serve.py:20 handle")

    return handler


def test_threads_that_take_turns_with_the_gil(analyse):
    free_from = 0

    def interpret(worker, number, layer):
        nonlocal free_from
        worker.sleep(max(free_from - worker.thread.now, 0))
        worker.thread.work(90 * US)
        free_from = worker.thread.now

    server = Server().serve(arrivals(400, 2 * MS), python_handler(interpret))
    loop = analyse(server.program)["loops"][0]
    assert_distribution(loop, server.latencies.values())
    worst = sorted(loop["slow"], key=lambda slow: slow["duration_ns"])[-10:]
    assert {slow["cause"] for slow in worst} == {"other-worker"}
    assert all("wait for the GIL" in slow["evidence"] for slow in worst)


@pytest.mark.parametrize("shown_by", ["collection", "sample", None])
def test_one_long_wait_is_the_gil_only_where_the_trace_shows_it(analyse, shown_by):
    server = Server(facts=True)
    program = server.program
    program.main.malloc(4096)

    def stall(worker, number, layer):
        thread, start = worker.thread, worker.thread.now
        if (number, layer) != (100, 4):
            return thread.work(20 * US)
        if shown_by == "collection":
            times = dict(start_ns=start, end_ns=start + 5 * MS)
            program.add("collections", thread=program.main.id, **times)
        if shown_by == "sample":
            thread.busy_in(5 * MS, ["serve.py:13 handle", "/usr/bin/python3!take_gil"])
            thread.now = start
        return worker.sleep(5 * MS)

    server.serve(arrivals(200, 2 * MS), python_handler(stall))
    (slow,) = analyse(program)["loops"][0]["slow"]
    assert (slow["cause"], slow["site"]["line"]) == ("gil" if shown_by else "host-asleep", 14)
    assert ("thread 1000 collected garbage" in slow["evidence"]) == (shown_by == "collection")


def test_an_even_server_has_no_cause_for_its_tail(gapscope):
    text = words(gapscope("report", Server().serve(arrivals(400, 2 * MS)).program.write()).stdout)
    assert "400 on 4 threads" in text and "without any time in the server's own queue" in text
    assert "none was much slower" in text and "worst" not in text and "overlap " not in text[-400:]


PAUSES = {
    "a steady sleep": lambda worker, chance: worker.sleep(round(chance.gauss(400, 20) * US)),
    "a stall now and then": lambda worker, chance: worker.sleep(
        3 * MS if chance.random() < 0.2 else 120 * US
    ),
    "uneven work": lambda worker, chance: worker.spend(round(chance.expovariate(1 / 400) * US)),
    "uneven reads of its own": lambda worker, chance: worker.sleep(
        round(chance.uniform(300, 700) * US)
    ),
}


@pytest.mark.parametrize("threads", [1, 8])
@pytest.mark.parametrize("pause", PAUSES)
def test_other_pauses_are_no_wait_for_requests(analyse, pause, threads):
    program, chance = Program(noise=0.02), random.Random(1)
    for worker in [Worker(program, program.stream(), True) for _ in range(threads)]:
        for number in range(200):
            PAUSES[pause](worker, chance)
            list(classify(worker, number))
    loop = analyse(program)["loops"][0]
    assert not loop["paced"] and not loop["serves"]


def test_threads_that_start_in_batches_are_no_server(analyse):
    server = Server(threads=0)
    chance = random.Random(1)
    batches = itertools.accumulate(round(chance.gauss(900, 30) * US) for _ in range(50))
    server.serve([start + worker * 30 * US for start in batches for worker in range(8)])
    assert not analyse(server.program)["loops"][0]["serves"]


def all_latencies(servers):
    return [latency for server in servers for latency in server.latencies.values()]


def folder_of(servers, name="job"):
    return write_job([server.program for server in servers], Path(name))


def stalling(worker, number):
    """Only the third process has slow requests: a tenth of its own."""
    slow = worker.thread.program.meta["pid"] == 3000 and number % 10 == 5
    return classify(worker, number, 2 + number / 50 if slow else 1)


@pytest.mark.parametrize("threads", [1, 2])
def test_processes_are_pooled_from_traces_and_from_reports(gapscope, threads):
    servers = processes(stalling, threads)
    folder = folder_of(servers)
    traces = sorted(folder.iterdir())
    gapscope("report", "-o", "two.json", *traces[:2])
    gapscope("report", "-o", "third.json", traces[2])
    for inputs in [folder], ["two.json", "third.json"], ["third.json", *traces[:2]]:
        result = report(gapscope, *inputs)
        (loop,) = result["loops"]
        assert_distribution(loop, all_latencies(servers))
        assert (loop["processes"], loop["threads"]) == (3, 3 * threads)
        assert f"450 on {3 * threads} threads in 3 processes" in result["verdict"]["text"]
        assert [(slow["pid"], slow["index"]) for slow in loop["slow"]] == [
            (3000, number) for number in range(5, 100, 10)
        ]
        assert len([note for note in result["notes"] if "those of" in note]) == 1


def test_the_text_lists_slow_requests_with_their_workers(gapscope):
    folder = folder_of(processes(stalling))
    text = words(gapscope("report", folder).stdout)
    assert "worst request 95 on process 3000 took 1.6" in text and "ms (gpu-work)" in text
    assert "at server.cu:2" in text and text.count("on process 3000") == 3
    assert words(gapscope("report", "--all", folder).stdout).count("on process 3000") == 10


def test_budgets_and_deadlines_are_for_the_pool(gapscope):
    """The third process's own p99 is its second worst request, and the pool's its fifth."""
    servers = processes(stalling)
    folder, ordered = folder_of(servers), sorted(all_latencies(servers))
    for limit, status in (ordered[-5], 0), (ordered[-5] - 1, 1):
        Path("gapscope.yaml").write_text(f"budgets: {{p99: {limit}ns}}")
        gapscope("check", folder, status=status)
    Path("gapscope.yaml").write_text("report: {deadline: 440us}\nbudgets: {deadline_misses: 0}")
    misses = sum(latency > 440 * US for latency in ordered)
    assert f"{misses} of 450 requests" in gapscope("check", folder, status=1).stdout
    assert f"{misses} of 450 requests missed" in words(gapscope("report", folder).stdout)


def test_a_process_that_is_slow_throughout_is_named(gapscope):
    def handler(worker, number):
        return classify(worker, number, 3 if worker.thread.program.meta["pid"] == 2000 else 1)

    text = words(gapscope("report", folder_of(processes(handler))).stdout)
    assert "takes 1.24 ms in process 2000, and 439 us in the fastest" in text


def test_processes_that_share_a_gpu(gapscope):
    servers = [Server(1, pid=pid) for pid in (1000, 2000)]
    hog, victim = (server.pool[0].stream for server in servers)
    held = []

    def hogging(worker, number):
        yield from replay(worker, number, 20 if number == 50 else 1)
        held.append(hog.ready)

    def waiting(worker, number):
        if held[50] - 8 * MS < worker.thread.now < held[50]:
            victim.ready = held[50]
        return replay(worker, number)

    servers[0].serve(arrivals(100, 3 * MS), hogging)
    servers[1].serve(arrivals(100, 3 * MS, 2), waiting)
    loop = report(gapscope, folder_of(servers))["loops"][0]
    assert_distribution(loop, all_latencies(servers))
    causes = {slow["pid"]: (slow["cause"], slow["evidence"]) for slow in loop["slow"]}
    assert causes[1000][0] == "gpu-work"
    assert causes[2000][0] == "other-stream" and "another process" in causes[2000][1]


def test_other_code_and_other_runs_stay_out_of_the_pool(gapscope):
    servers = processes(classify)
    other = Server(1, pid=4000, uuids=["G4"]).serve(arrivals(100, 3 * MS), embed)
    later = Server(1, pid=5000, uuids=["G5"], start=other.program.start + 60 * SECOND)
    later.serve(arrivals(100, 3 * MS))
    result = report(gapscope, folder_of([*servers, other, later]))
    assert_distribution(result["loops"][0], all_latencies(servers))
    assert any("without 2 others" in note for note in result["notes"])


@pytest.mark.parametrize("period", [0, 10 * MS])
def test_ranks_that_keep_step_are_no_server(gapscope, period):
    ranks = barrier_job(lambda rank: (20 if rank == 2 else 1) * 200 * US, period=period)
    loop = report(gapscope, write_job(ranks, Path("job")))["loops"][0]
    assert (loop["serves"], loop["processes"], loop["iterations"]) == (False, 1, 30)


def test_a_pooled_report_reads_back_and_a_damaged_one_is_refused(gapscope):
    gapscope("report", "-o", "pool.json", folder_of(processes(stalling)))
    written = json.loads(Path("pool.json").read_text())
    assert report(gapscope, "pool.json")["loops"] == written["loops"]
    written["loops"][0]["series"][0]["starts_ns"].pop()
    Path("pool.json").write_text(json.dumps(written))
    assert '"series" is wrong' in gapscope("report", "pool.json", status=None).stderr


def test_overlapping_requests_are_promised_no_gain_that_their_gpu_work_rules_out(analyse):
    result = analyse(Server(threads=0).serve(arrivals(400, 300 * US)).program)
    assert result["loops"][0]["gpu_time_ns"] > 0.9 * result["loops"][0]["p50_ns"]
    assert not [one for one in result["findings"] if one["fix_id"] == "graph"]
