"""Where idle time goes, which calls waited, and what a window or a hole leaves out."""

import pytest
from support.program import MS, US

from .machine import loop, machine, notes, rules


def causes(report, device=0):
    return report["devices"][device]["idle_by_cause"]


def step(main, between=lambda: None):
    main.launch("step", 100 * US, at="app.cu:21 update")
    main.sync(at="app.cu:22 update")
    between()


def test_host_work_and_a_slow_call_get_their_time(analyse):
    def body(main):
        step(main)
        main.work(200 * US)
        main.call("cudaGetDeviceProperties", 300 * US, at="app.cu:23 update")

    report = analyse(loop(body, 101))
    assert causes(report)["host-code"] == pytest.approx(100 * 200 * US, rel=0.06)
    assert causes(report)["cuda-call"] == pytest.approx(100 * 300 * US, rel=0.06)
    assert causes(report)["unexplained"] == 0


@pytest.mark.parametrize("waits", [False, True])
def test_blocking_is_judged_from_timing_and_not_from_names(analyse, waits):
    def body(main):
        main.launch("step", 500 * US, at="app.cu:21 update")
        until = main.program.device_ready() if waits else 0
        main.call("cudaFuncSetCacheConfig", 5 * US, at="app.cu:22 update", until=until)
        main.work(200 * US)

    findings = analyse(loop(body))["findings"]
    blamed = [each["call"] for each in findings if each["rule"] == "hidden-sync"]
    assert blamed == (["cudaFuncSetCacheConfig"] if waits else [])


def test_a_slow_call_that_outlasts_short_work_did_not_wait_for_it(analyse):
    def body(main):
        main.launch("step", 100 * US, at="app.cu:21 update")
        main.malloc(1 << 22, "pinned", api="cudaMallocHost", cost=2 * MS, at="app.cu:22 update")

    first = analyse(loop(body, 50))["findings"][0]
    assert first["rule"] == "repeated-setup" and "hidden-sync" not in first["also"]


def test_a_full_queue_is_not_a_slow_launch(analyse):
    report = analyse(loop(lambda main: main.launch("step", 200 * US, at="app.cu:21 update"), 3000))
    assert report["verdict"]["kind"] == "gpu-bound"
    (finding,) = report["findings"]
    assert (finding["rule"], finding["speedup"]) == ("queue-full", None)


def test_a_hole_is_missing_time_and_no_finding(analyse, gapscope):
    program = machine()
    main = program.main
    for index in range(100):
        main.launch("step", 1 * MS, at="app.cu:21 update")
        main.sync(at="app.cu:22 update")
        if index == 60:
            span = {"start_ns": main.now, "end_ns": main.now + 500 * MS}
            program.add("holes", reason="dropped", lost=7, **span)
            main.work(500 * MS)
    report = analyse(program)
    assert causes(report)["missing"] == 500 * MS
    assert report["counts"]["lost"] == 7
    assert report["verdict"]["kind"] == "gpu-bound"
    assert report["findings"] == []
    assert "marked missing" in notes(report)
    text = gapscope("report", program.write()).stdout
    assert "not recorded" in text.partition("idle for:")[0]


def test_an_untimed_kernel_is_counted_and_its_time_is_not_idle(analyse):
    program = machine()
    for index in range(20):
        row = program.main.launch("step", 1 * MS, at="app.cu:21 update")
        program.main.sync(at="app.cu:22 update")
        if index == 10:
            row["start_ns"] = row["end_ns"] = 0
    report = analyse(program)
    assert (report["counts"]["kernels"], report["counts"]["untimed"]) == (20, 1)
    assert causes(report)["missing"] >= 1 * MS


def test_waiting_for_another_gpu_is_a_dependency(analyse):
    program = machine(uuids=("GPU-0", "GPU-1"))
    main, (first, second), event = program.main, program.legacy, program.event()
    for _ in range(20):
        main.launch("produce", 1 * MS, first, at="app.cu:21 update")
        main.record(event, first, at="app.cu:22 update")
        main.stream_wait(second, event, at="app.cu:23 update")
        main.launch("consume", 100 * US, second, at="app.cu:24 update")
    main.sync(device=1)
    report = analyse(program)
    assert causes(report, 1)["dependency"] > 0.8 * report["devices"][1]["idle_ns"]


def test_a_gap_that_spans_another_threads_work_is_a_wait(analyse):
    program = machine()
    main, backward = program.main, program.thread("autograd")
    for _ in range(30):
        for thread, other, line in (main, backward, 21), (backward, main, 40):
            thread.wait_until(other.now + 5 * US)
            for name in "abcdefgh":
                thread.launch(name, 1 * US, cost=20 * US, at=f"app.cu:{line} update")
    report = analyse(program)
    assert "idle-gap" not in rules(report["findings"])
    assert causes(report)["host-code"] < 0.05 * report["devices"][0]["idle_ns"]


def test_clocks_that_disagree_do_not_hide_a_wait(analyse):
    program = loop(lambda main: step(main, lambda: main.work(50 * US)))
    exact = analyse(program)["findings"][0]["speedup"]["expected"]
    for row in program.rows["gpu_ops"]:
        row["start_ns"] += 7 * US
        row["end_ns"] += 7 * US
    first = analyse(program)["findings"][0]
    assert first["rule"] == "explicit-sync"
    assert first["speedup"]["expected"] == pytest.approx(exact, rel=0.02)


def test_nothing_is_predicted_when_most_launches_are_missing(analyse):
    program = loop(lambda main: step(main, lambda: main.work(50 * US)))
    for row in program.rows["gpu_ops"][5:]:
        row["correlation"] = 0
    report = analyse(program)
    assert (report["counts"]["kernels"], report["counts"]["lost"]) == (200, 0)
    assert not any(each["speedup"] for each in report["findings"])
    assert "No gain is predicted" in notes(report)


def test_a_range_holds_the_work_that_it_launched(analyse, gapscope):
    program = machine()
    main = program.main
    main.launch("before", 1 * MS)
    with main.range("timed"):
        main.launch("inside", 2 * MS)
    main.launch("after", 1 * MS)
    main.sync()
    assert analyse(program, "--range", "timed")["counts"]["kernels"] == 1
    failed = gapscope("report", "--range", "timer", program.write(), status=2)
    assert "'timed'" in failed.stderr


def test_a_pipeline_that_runs_once_is_start_up_and_gets_no_graph(analyse):
    program = machine()
    main = program.main
    with main.delay("context"):
        main.malloc(1 << 20, cost=200 * MS, at="app.cu:10 main")
    for line, name in enumerate("abcdefgh", 20):
        with main.delay("lazy-load"):
            main.launch(name, 50 * US, cost=1 * MS, at=f"app.cu:{line} main")
    main.sync(at="app.cu:30 main")
    report = analyse(program)
    assert report["verdict"]["kind"] == "startup-bound"
    assert rules(report["findings"]) == ["first-use"]
    assert "200 ms creating the context" in report["findings"][0]["why"]
    assert "loading modules and kernels" in report["findings"][0]["why"]


@pytest.mark.parametrize(
    ("launch", "advice"),
    [
        ({"grid": 16}, "about 1,056 blocks"),
        ({"shape": {"registers": 128}}, "registers a thread"),
        ({"shape": {"dynamic_shared": 100 << 10}}, "of shared memory a block"),
        ({"grid": 1100}, "multiple of 1,056"),
    ],
)
def test_low_occupancy_names_the_limit_and_promises_nothing(analyse, launch, advice):
    program = loop(lambda main: main.launch("step", 1 * MS, at="app.cu:21 update", **launch), 50)
    (finding,) = analyse(program)["findings"]
    assert (finding["rule"], finding["speedup"]) == ("low-occupancy", None)
    assert advice in finding["fix"]


def test_a_pool_that_grows_now_and_then_is_no_repeated_set_up(analyse):
    program = machine()
    for index in range(60):
        for _ in range(8 * (index % 20 == 10)):
            program.main.malloc(1 << 20, cost=2 * MS, at="app.cu:20 update")
        program.main.launch("step", 1 * MS, at="app.cu:21 update")
        program.main.sync(at="app.cu:22 update")
    found = rules(analyse(program)["findings"])
    assert "jitter" in found and "repeated-setup" not in found


def test_work_queued_before_the_loop_is_not_part_of_an_iteration(analyse):
    program = machine()
    program.main.launch("prepare", 10 * MS, at="app.cu:10 main")
    for _ in range(30):
        program.main.launch("step", 1 * MS, at="app.cu:21 update")
    program.main.sync()
    parts = analyse(program)["verdict"]["parts"]
    assert sum(part["time_ns"] for part in parts) == pytest.approx(1 * MS, rel=0.01)
