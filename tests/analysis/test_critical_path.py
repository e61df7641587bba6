"""Verdicts and gains come from one critical path, on which other parties' waits stay."""

import re

import pytest
from support.program import MS, US

from .machine import loop, machine, notes, rules


def path_of(report):
    return {part["cause"]: part["time_ns"] for part in report["verdict"]["critical_path"]}


def promises(report):
    return [
        finding
        for finding in report["findings"]
        if finding["speedup"] and not finding["speedup"]["ceiling"]
    ]


def held_up(api):
    """Each kernel starts 800 us late, behind a call that leaves no record on the GPU."""

    def body(main):
        if api:
            main.call(api, at="app.cu:20 frame")
        main.program.legacy[0].ready = main.now + 800 * US
        main.launch("shade", 200 * US, at="app.cu:21 frame")
        main.sync(at="app.cu:22 frame")

    return loop(body)


@pytest.mark.parametrize(
    ("api", "cause", "verdict"),
    [
        ("cudaWaitExternalSemaphoresAsync", "semaphore", "external-bound"),
        ("cuStreamWaitValue32", "semaphore", "external-bound"),
        ("cudaLaunchHostFunc", "host-function", "host-bound"),
        (None, "unexplained", "unknown"),
    ],
)
def test_no_unrelated_fix_removes_a_wait(analyse, api, cause, verdict):
    report = analyse(held_up(api))
    assert report["verdict"]["kind"] == verdict
    assert path_of(report)[cause] == pytest.approx(800 * US, rel=0.02)
    assert not promises(report)


def test_a_host_function_is_its_own_finding(analyse):
    first = analyse(held_up("cudaLaunchHostFunc"))["findings"][0]
    assert (first["fix_id"], first["site"]["line"]) == ("move-host-function", 20)
    assert first["conditions"] == ["work-can-go"] and first["speedup"]["ceiling"]


def test_collectives_that_fill_the_time_are_communication(analyse):
    def body(main):
        main.launch("gemm", 300 * US, at="train.cu:20 step")
        main.launch("ncclDevKernel_AllReduce", 900 * US, grid=8, at="train.cu:21 step")
        main.sync(at="train.cu:22 step")

    report = analyse(loop(body))
    assert report["verdict"]["kind"] == "communication-bound"
    assert path_of(report)["communication"] == pytest.approx(900 * US, rel=0.01)


def test_the_path_is_as_long_as_an_untraced_iteration(analyse):
    def body(main):
        main.launch("blur", 200 * US, at="app.cu:20 frame")
        main.sync(at="app.cu:21 frame")
        main.work(150 * US)

    report = analyse(loop(body, tracer=2 * US))
    path, (first,) = path_of(report), report["findings"]
    assert sum(path.values()) == pytest.approx(first["speedup"]["before_ns"], abs=len(path))
    assert path["compute"] == pytest.approx(200 * US, rel=0.01)
    assert path["host-code"] == pytest.approx(150 * US, rel=0.01)
    assert first["then"].startswith("the GPU is the limit") and "blur" in first["then"]


def test_a_kernel_has_one_share(gapscope):
    """Start-up and a second block size would each give the loop's kernels other shares."""
    program = machine()
    main = program.main
    main.launch("small", 4 * MS, block=64, at="app.cu:5 main")
    for _ in range(100):
        main.launch("large", 300 * US, at="app.cu:11 main")
        main.launch("small", 100 * US, at="app.cu:12 main")
    main.sync(at="app.cu:20 main")
    text = gapscope("report", program.write()).stdout
    for kernel, share in ("large", "68"), ("small", "32"):
        assert re.findall(rf"\b{kernel}\s+\(?(\d+)%", text) == [share, share]


def test_a_grid_is_not_called_both_full_and_nearly_empty(gapscope):
    program = loop(lambda main: main.launch("wide", 1 * MS, grid=306, at="app.cu:11 main"))
    text = " ".join(gapscope("report", program.write()).stdout.split())
    assert "already keeps all 132 SMs busy" in text
    assert "fills only" not in text and "already fills" not in text


def test_a_replay_that_misses_gives_no_firm_figure(analyse):
    """Kernels that outlast their syncs and each other fit no model."""

    def body(main):
        main.launch("blur", 200 * US, at="app.cu:20 frame")
        main.sync(at="app.cu:21 frame")
        main.work(150 * US)

    assert promises(analyse(loop(body)))
    program = loop(body)
    for row in program.rows["gpu_ops"]:
        row["end_ns"] += 300 * US
    report = analyse(program)
    replay = report["replay"]
    assert abs(replay["replayed_ns"] / replay["traced_ns"] - 1) > 0.1
    assert "no figure is firm" in notes(report) and not promises(report)


def test_the_smaller_change_for_one_cause_comes_first(analyse):
    def body(main):
        main.launch("blur", 200 * US, at="app.cu:20 frame")
        main.sync(at="app.cu:21 frame")
        main.work(150 * US)

    report = analyse(loop(body), "--explain")
    assert rules(report["findings"]) == ["explicit-sync"]
    fixes = report["explain"]["fixes"]
    tried = {fix["fix_id"]: fix["outcome"] for fix in fixes if fix["round"] == 0}
    assert tried["remove-sync"] == "chosen" and tried["overlap-host-work"] == "merged"
