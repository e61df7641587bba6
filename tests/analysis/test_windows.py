"""Parts of a trace: --from, --to and --range, and traces that were cut."""

import pytest
from support.program import MS, US

from .machine import loop, machine, notes, rules


def far_ahead():
    """The host queues a second of work at once, waits for it, and then works for 50 ms."""
    program = loop(lambda main: main.launch("step", 10 * MS, at="app.cu:21 update"), 100)
    program.main.work(50 * MS)
    program.main.copy(64, "device", "pinned", at="app.cu:40 finish")
    return program


def test_a_call_that_began_before_the_window_is_not_host_code(analyse):
    report = analyse(far_ahead(), "--from", "500ms")
    assert report["verdict"]["kind"] == "gpu-bound"
    (finding,) = report["findings"]
    assert finding["speedup"]["expected"] == pytest.approx(550 / 500, rel=0.01)


def test_iterations_keep_their_work_past_the_windows_end(analyse):
    assert "iterations of 10 ms" in analyse(far_ahead(), "--to", "500ms")["verdict"]["text"]


def test_a_window_behind_a_backlog_is_bound_by_the_gpu(analyse):
    program = loop(lambda main: main.launch("step", 200 * US, at="app.cu:21 update"), 3000)
    verdict = analyse(program, "--from", "100ms", "--to", "110ms")["verdict"]
    assert verdict["kind"] == "gpu-bound"
    assert "iterations of 201 us" in verdict["text"]


def test_work_from_before_the_trace_is_not_spread_over_its_steps(analyse):
    program = machine()
    for _ in range(10):
        program.main.launch("step", 10 * MS)
    program.rows["api_calls"].clear()
    for _ in range(10):
        program.main.launch("step", 10 * MS, at="app.cu:21 update")
    program.main.sync()
    report = analyse(program)
    assert "10 iterations of 10 ms" in report["verdict"]["text"]
    assert report["replay"]["replayed_ns"] == pytest.approx(report["replay"]["traced_ns"], rel=0.03)


def with_ranges(between):
    program = machine()
    main = program.main
    for _ in range(7):
        with main.range("infer"):
            main.launch("net", 1 * MS, at="app.cu:21 infer")
            main.sync(at="app.cu:22 infer")
        between(main)
    return program


def test_other_work_between_a_ranges_occurrences_is_left_out(analyse):
    def post(main):
        main.launch("post", 10 * US, at="app.cu:31 post")
        main.work(5 * MS)

    report = analyse(with_ranges(post), "--range", "infer")
    assert report["counts"]["kernels"] == 1
    assert (report["verdict"]["kind"], report["findings"]) == ("gpu-bound", [])
    assert "occurs 7 times, with other GPU work" in notes(report)


def test_pauses_between_a_ranges_occurrences_are_included_and_told(analyse):
    report = analyse(with_ranges(lambda main: main.work(5 * MS)), "--range", "infer")
    assert report["counts"]["kernels"] == 7
    assert "30 ms between them" in notes(report)


def synced_step(main):
    main.launch("step", 1 * MS, at="app.cu:21 update")
    main.sync(at="app.cu:22 update")


@pytest.mark.parametrize("lost", [slice(35, 65), slice(40, 100)])
def test_launches_with_no_gpu_record_are_not_idle_time(analyse, lost):
    program = loop(synced_step, 100)
    del program.rows["gpu_ops"][lost]
    report = analyse(program)
    assert (report["verdict"]["kind"], report["findings"]) == ("gpu-bound", [])
    assert report["devices"][0]["idle_by_cause"]["unexplained"] == 0
    assert f"no GPU record for {lost.stop - lost.start} of its launches" in notes(report)


def test_a_loop_whose_graphs_were_not_traced_gets_no_verdict_on_idle_time(analyse):
    def body(main):
        main.launch("prepare", 50 * US, at="app.cu:20 update")
        main.program.rows["gpu_ops"].remove(main.graph(5 * MS, at="app.cu:21 update"))
        main.sync(at="app.cu:22 update")

    report = analyse(loop(body, 50))
    assert "cannot say whether the GPU waited" in report["verdict"]["text"]
    assert report["findings"] == []


def test_launches_into_a_capture_are_not_lost(analyse):
    def body(main):
        main.call("cudaStreamBeginCapture", at="app.cu:20 update")
        main.call("cudaLaunchKernel", at="app.cu:21 update")
        main.call("cudaStreamEndCapture", at="app.cu:22 update")
        main.call("cudaGraphInstantiate", 100 * US, at="app.cu:23 update")
        main.graph(50 * US, at="app.cu:24 update")

    report = analyse(loop(body))
    assert "no GPU record" not in notes(report)
    assert rules(report["findings"])[0] == "repeated-setup"
