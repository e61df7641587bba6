"""Each rule's gain, against a simulation of the really fixed program."""

import pytest
from support.program import MS, US

from .machine import length, loop, machine, rules, slow_and_fixed

MIB = 1 << 20


def temporary(main, fixed):
    if not fixed:
        main.malloc(8 * MIB, at="app.cu:20 update")
    main.launch("blur", 230 * US, at="app.cu:21 update")
    if not fixed:
        main.free(8 * MIB, at="app.cu:22 update")
    main.work(150 * US)


def allocation_on_idle_gpu(main, fixed):
    if not fixed:
        main.malloc(MIB, at="app.cu:22 update", cost=90 * US)
    main.launch("blur", 20 * US, at="app.cu:23 update")
    main.sync(at="app.cu:24 update")
    if not fixed:
        main.free(MIB, at="app.cu:25 update")


def sync_each_step(main, fixed):
    main.launch("step", 20 * US, at="app.cu:21 update")
    if not fixed:
        main.sync(at="app.cu:22 update")


def spin_on_event(main, fixed):
    main.launch("step", 30 * US, at="app.cu:21 update")
    while not fixed:
        done = main.now >= main.program.device_ready()
        main.call("cudaStreamQuery", at="app.cu:22 update", result=0 if done else 600)
        if done:
            break
    main.work(15 * US)


def read_back(main, fixed):
    main.launch("step", 100 * US, at="app.cu:21 update")
    target = "pinned" if fixed else "pageable"
    main.copy(4, "device", target, stream=main.program.legacy[0], at="app.cu:22 update")
    main.work(60 * US)


def upload(main, fixed):
    main.copy(16 * MIB, "pinned" if fixed else "pageable", at="app.cu:22 update")
    main.launch("step", 100 * US, at="app.cu:23 update")


def tiny_kernels(main, fixed):
    if fixed:
        main.graph(20 * US)
    for name in [] if fixed else "abcdefghijklmnopqrst":
        main.launch(name, 1 * US, at="app.cu:22 update")
    main.sync(at="app.cu:30 update")


def one_launch_an_item(main, fixed):
    for item in range(1 if fixed else 500):
        main.launch("invert", 2 * US, grid=1, block=32, arguments=(item,), at="app.cu:22 update")
    main.copy(4096, "device", "pinned", at="app.cu:30 update")


def tiny_copies(main, fixed):
    for _ in range(1 if fixed else 30):
        size = 30 * 256 if fixed else 256
        main.copy(size, "pinned", stream=main.program.legacy[0], at="app.cu:22 update")
    main.launch("step", 40 * US, at="app.cu:23 update")


def host_work(main, fixed):
    main.work(0 if fixed else 200 * US)
    main.launch("step", 80 * US, at="app.cu:22 update")


def plan_each_time(main, fixed):
    for line, function, api, waits in [
        (22, "cufftPlan1d", "cuModuleLoadData", True),
        (22, "cufftPlan1d", "cuMemAlloc", False),
        (23, "cufftExecC2C", None, False),
        (24, "cufftDestroy", "cuModuleUnload", True),
        (24, "cufftDestroy", "cuMemFree", False),
    ]:
        at = [f"app.cu:{line} update", f"/usr/lib/libcufft.so.12!{function}"]
        if not api:
            main.launch("fft", 100 * US, at=at, api="cuLaunchKernel")
        elif not fixed:
            until = main.program.device_ready() + 80 * US if waits else 0
            main.call(api, 80 * US, at=at, until=until)


def in_streams(count, kind):
    def make(main):
        if len(main.program.streams) == 1:
            for _ in range(count):
                main.program.stream(kind)
        return main.program.streams[1:]

    return make


def legacy_stream_between(main, fixed):
    for stream in in_streams(4, "blocking")(main):
        main.launch("job", 100 * US, stream, grid=8, at="app.cu:21 update")
        main.memset(64, stream if fixed else None, api="cudaMemsetAsync", at="app.cu:22 update")
    main.sync(at="app.cu:30 update")


def sync_between_streams(main, fixed):
    for stream in in_streams(4, "non-blocking")(main):
        main.launch("job", 100 * US, stream, grid=8, at="app.cu:21 update")
        if not fixed:
            main.sync(stream, at="app.cu:22 update")
    main.copy(4, "device", "pinned", at="app.cu:30 finish")
    main.sync(at="app.cu:31 finish")


def one_stream(main, fixed):
    for stream in in_streams(6, "non-blocking")(main):
        main.launch("job", 200 * US, stream if fixed else None, grid=8, at="app.cu:22 update")
    main.sync(at="app.cu:30 update")


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (temporary, "hidden-sync"),
        (allocation_on_idle_gpu, "repeated-setup"),
        (sync_each_step, "explicit-sync"),
        (spin_on_event, "explicit-sync"),
        (read_back, "hidden-sync"),
        (upload, "pageable-copy"),
        (tiny_kernels, "launch-bound"),
        (one_launch_an_item, "launch-bound"),
        (tiny_copies, "launch-bound"),
        (host_work, "idle-gap"),
        (plan_each_time, "repeated-setup"),
        (legacy_stream_between, "no-overlap"),
        (sync_between_streams, "no-overlap"),
        (one_stream, "no-overlap"),
    ],
)
def test_first_finding_is_the_cause_and_its_gain_comes_true(analyse, body, rule):
    steps = 30 if body is one_launch_an_item else 200
    slow, fixed = slow_and_fixed(body, steps)
    first = analyse(slow)["findings"][0]
    assert (first["rule"], first["site"]["line"]) == (rule, 22)
    assert first["speedup"]["expected"] == pytest.approx(length(slow) / length(fixed), rel=0.06)
    assert rule not in rules(analyse(fixed)["findings"])


def test_a_plan_is_one_finding_at_the_library_call(analyse):
    findings = analyse(loop(lambda main: plan_each_time(main, False)))["findings"]
    assert [(each["call"], each["also"]) for each in findings] == [("cufftPlan1d", ["hidden-sync"])]
    assert "make the plan once" in findings[0]["fix"]


def test_the_tracers_cost_is_not_the_programs_problem(analyse):
    def body(main):
        for name in "abcdefghij":
            main.launch(name, 3500, at="app.cu:22 update")

    report = analyse(loop(body, tracer=2 * US))
    untraced = length(loop(body))
    assert report["verdict"]["tracing_added"] == pytest.approx(
        length(loop(body, tracer=2 * US)) / untraced - 1, abs=0.03
    )
    assert report["findings"][0]["speedup"]["before_ns"] == pytest.approx(untraced / 200, rel=0.03)


def test_a_sync_on_long_work_will_not_help(analyse):
    def body(main):
        main.launch("step", 2 * MS, at="app.cu:21 update")
        main.sync(at="app.cu:22 update")

    report = analyse(loop(body, 50))
    assert report["verdict"]["kind"] == "gpu-bound"
    assert report["findings"] == []
    assert {"explicit-sync", "no-overlap"} == set(rules(report["no_gain"]))
    assert "--kernel-name step " in report["verdict"]["ncu"]


def test_a_sync_before_a_free_gains_nothing_by_itself(analyse):
    def body(main):
        main.malloc(MIB, at="app.cu:20 update", cost=5 * US)
        main.launch("step", 200 * US, at="app.cu:21 update")
        main.sync(at="app.cu:22 update")
        main.free(MIB, at="app.cu:23 update", cost=20 * US)
        main.work(100 * US)

    report = analyse(loop(body))
    (futile,) = [each for each in report["no_gain"] if each["rule"] == "explicit-sync"]
    assert "after the fixes above" in futile["why"]
    assert "explicit-sync" not in rules(report["findings"])


def test_gains_do_not_add(analyse):
    def body(main, pinned=False, hoisted=False):
        if not hoisted:
            main.malloc(MIB, at="app.cu:20 update", cost=300 * US)
        main.copy(8 * MIB, "pinned" if pinned else "pageable", at="app.cu:21 update")
        main.launch("step", 5 * US, at="app.cu:22 update")
        if not hoisted:
            main.free(MIB, at="app.cu:23 update")

    report = analyse(loop(body))
    first, second = report["findings"][:2]
    assert rules([first, second]) == ["pageable-copy", "repeated-setup"]
    pinned = length(loop(lambda main: body(main, True)))
    both = length(loop(lambda main: body(main, True, True)))
    assert second["speedup"]["follows"]
    assert second["speedup"]["expected"] == pytest.approx(pinned / both, rel=0.05)


def test_two_read_backs_with_the_same_gain_are_both_found(analyse):
    def body(main):
        for line in (22, 25):
            main.launch("dot", 30 * US, at=f"app.cu:{line - 1} update")
            main.copy(8, "device", "pageable", at=f"app.cu:{line} update")

    findings = analyse(loop(body))["findings"]
    assert rules(findings) == ["hidden-sync", "hidden-sync"]
    assert {each["site"]["line"] for each in findings} == {22, 25}


def test_a_graph_becomes_possible_once_the_syncs_are_gone(analyse):
    def body(main):
        for name in "abcdefghijklmnopqrst":
            main.launch(name, 1 * US, at="app.cu:21 update")
            main.sync(at="app.cu:22 update")

    slow, fixed = loop(body), loop(lambda main: main.graph(20 * US))
    first, second = analyse(slow)["findings"]
    assert rules([first, second]) == ["explicit-sync", "launch-bound"]
    together = first["speedup"]["expected"] * second["speedup"]["expected"]
    assert together == pytest.approx(length(slow) / length(fixed), rel=0.06)


def test_a_paced_loop_is_judged_by_its_latency(analyse):
    program = machine()
    main = program.main
    for frame in range(100):
        main.wait_until(program.start + frame * 10 * MS)
        for name in "abcdefghijklmnop":
            main.launch(name, 1 * US, at="audio.cu:22 filter")
        main.sync(at="audio.cu:23 filter")
    report = analyse(program, "--deadline", "5ms")
    assert report["verdict"]["kind"] == "paced"
    assert rules(report["findings"]) == ["launch-bound"]
    assert report["findings"][0]["speedup"]["before_ns"] == pytest.approx(70 * US, rel=0.05)
    device = report["devices"][0]
    assert device["idle_by_cause"]["pacing"] > 0.98 * device["idle_ns"]


@pytest.mark.parametrize("main_loop", ["site:camera.cu:20", "site:lidar.cu:5"])
def test_a_wait_for_another_threads_kernels_names_both_threads(analyse, main_loop):
    program = machine()
    main, other = program.main, program.thread("lidar")
    stream = program.stream()
    for _ in range(100):
        if other.now <= main.now:
            other.launch("scan", 900 * US, stream, grid=8, at="lidar.cu:5 scan")
            other.sync(stream, at="lidar.cu:6 scan")
        main.work(20 * US)
        main.malloc(MIB, at="camera.cu:20 frame")
        for name in "abc":
            main.launch(name, 30 * US, grid=264, at="camera.cu:21 frame")
        main.free(MIB, at="camera.cu:22 frame")
    first = analyse(program, "--loop", main_loop)["findings"][0]
    assert (first["rule"], first["call"]) == ("hidden-sync", "cudaFree")
    assert f"{other.id} (lidar)" in first["why"] and f"{main.id} (main)" in first["why"]


def test_streams_that_share_hardware_queues(analyse):
    def program_with(queues, **meta):
        program = machine(**meta)
        streams = [program.stream() for _ in range(16)]
        for _ in range(20):
            started = [0] * queues
            for number, stream in enumerate(streams):
                for _ in range(3):
                    stream.ready = max(stream.ready, started[number % queues])
                    row = program.main.launch("job", 300 * US, stream, 1, at="app.cu:22 update")
                    row["channel"] = number % queues + 1
                    started[number % queues] = row["start_ns"] - program.dispatch_gap
            program.main.sync(at="app.cu:30 update")
        return program

    slow, fixed = program_with(4), program_with(16)
    first = analyse(slow)["findings"][0]
    assert "CUDA_DEVICE_MAX_CONNECTIONS" in first["fix"]
    assert first["speedup"]["expected"] == pytest.approx(length(slow) / length(fixed), rel=0.05)
    assert first["experiment"] == "settings"
    chosen = analyse(program_with(4, **{"env.CUDA_DEVICE_MAX_CONNECTIONS": "4"}))["findings"][0]
    assert (chosen["fix_id"], chosen["experiment"]) == ("more-queues", None)


def test_launches_that_reach_the_gpu_in_bursts(analyse):
    program = machine()
    main, stream = program.main, program.legacy[0]
    for _ in range(100):
        flush = main.now + 20 * 12 * US
        stream.ready = flush + program.latency
        for name in "abcdefghijklmnopqrst":
            row = main.launch(name, 15 * US, cost=12 * US, at="app.cu:22 update")
            times = {"queued_ns": main.now, "submitted_ns": flush}
            program.add("submissions", correlation=row["correlation"], **times)
        main.sync(at="app.cu:30 update")
    report = analyse(program)
    first = report["findings"][0]
    assert first["rule"] == "batched-submit" and "launch-bound" in first["also"]
    assert "bursts of about 19" in first["why"]
    assert report["replay"]["replayed_ns"] == pytest.approx(report["replay"]["traced_ns"], rel=0.03)
    assert first["speedup"]["expected"] == pytest.approx(566 / 316, rel=0.05)


def test_many_launches_of_one_long_small_kernel_are_not_launch_bound(analyse):
    program = loop(lambda main: main.launch("step", 100 * US, grid=1, at="app.cu:21 update"), 300)
    assert rules(analyse(program)["findings"]) == ["low-occupancy"]


def test_a_poll_that_sleeps_notices_the_end_late(analyse):
    def body(main, fixed):
        main.launch("step", 300 * US, at="app.cu:21 update")
        if fixed:
            main.sync(at="app.cu:22 update")
            return
        main.call("cudaStreamQuery", at="app.cu:22 update", result=600)
        main.work(1 * MS)
        main.call("cudaStreamQuery", at="app.cu:22 update")

    slow, fixed = slow_and_fixed(body)
    first = analyse(slow)["findings"][0]
    assert "cudaStreamSynchronize" in first["fix"]
    assert first["speedup"]["expected"] == pytest.approx(length(slow) / length(fixed), rel=0.05)


def test_a_long_loop_whose_work_shrinks_is_judged_by_its_mean(analyse):
    def program_with(sync):
        program = machine()
        for left in range(20_000, 0, -1):
            duration = round((3 + 200 * (left / 20_000) ** 4) * US)
            program.main.launch("row", duration, at="lu.cu:2 lu")
            if sync:
                program.main.sync(at="lu.cu:3 lu")
        program.main.sync(at="lu.cu:9 main")
        return program

    slow = program_with(True)
    expected = analyse(slow)["findings"][0]["speedup"]["expected"]
    assert expected == pytest.approx(length(slow) / length(program_with(False)), rel=0.05)


def test_the_verdict_says_when_much_of_the_gpus_work_is_no_kernel(analyse):
    def body(main):
        main.launch("stencil", 200 * US, at="app.cu:21 update")
        main.copy(198_000_000, "device", "device", at="app.cu:22 update")

    assert "Copies and memsets take 50%" in analyse(loop(body))["verdict"]["text"]


def test_one_upload_is_not_promised_free_pinning(analyse):
    program = machine()
    program.main.copy(400 * MIB, at="app.cu:14 main")
    program.main.launch("saxpy", 600 * US, at="app.cu:15 main")
    program.main.sync(at="app.cu:16 main")
    assert analyse(program)["findings"] == []


def with_pauses(every, pause):
    program = machine()
    for step in range(1, 30_000):
        program.main.launch("step", 50 * US, at="app.cu:21 update")
        if step % every == 0 and pause:
            program.main.sync(at="app.cu:30 save")
            program.main.work(pause)
    program.main.sync(at="app.cu:40 main")
    return program


@pytest.mark.parametrize("every", [400, 9_000, 14_000])
def test_rare_long_pauses_are_found_and_get_their_true_weight(analyse, every):
    slow = with_pauses(every, every * 25 * US)
    report = analyse(slow)
    first = report["findings"][0]
    assert (report["verdict"]["kind"], first["site"]["line"]) == ("host-bound", 30)
    real = length(slow) / length(with_pauses(every, 0))
    assert first["speedup"]["expected"] == pytest.approx(real, rel=0.06)


def test_a_stream_that_waits_for_a_host_function(analyse):
    def body(main, fixed):
        main.launch("step", 100 * US, at="app.cu:21 update")
        if not fixed:
            main.call("cudaLaunchHostFunc", 3 * US, at="app.cu:22 update")
            main.program.legacy[0].ready += 300 * US

    slow, fixed = slow_and_fixed(body)
    first = analyse(slow)["findings"][0]
    assert (first["rule"], first["call"]) == ("idle-gap", "cudaLaunchHostFunc")
    assert first["speedup"]["expected"] == pytest.approx(length(slow) / length(fixed), rel=0.05)


def test_a_slow_pool_is_not_advised_to_become_a_pool(analyse):
    def body(main):
        main.malloc(MIB, api="cudaMallocAsync", cost=400 * US, at="app.cu:20 update")
        main.launch("step", 100 * US, at="app.cu:21 update")
        main.free(MIB, api="cudaFreeAsync", cost=2 * US, until=0, at="app.cu:22 update")
        main.sync(at="app.cu:23 update")

    assert "ReleaseThreshold" in analyse(loop(body))["findings"][0]["fix"]
