"""Which loops are found, on constructed programs."""

import random

import pytest
from support.program import MS, US, Program


def started(seed=0, noise=0.05):
    """A program that has created its context and loaded its input."""
    program = Program(seed, noise)
    with program.main.delay("context"):
        program.main.malloc(1 << 20, cost=300 * MS)
    program.main.copy(1 << 16)
    return program, program.main


def frame(thread, *kernels):
    for kernel in kernels or ("blur", "sharpen"):
        thread.launch(kernel, 50 * US)
    thread.sync()


def counts(report):
    return [loop["iterations"] for loop in report["loops"]]


def main_count(report):
    return report["loops"][0]["iterations"] if report["has_main_loop"] else None


def jitter(report):
    return [finding["why"] for finding in report["findings"] if finding["rule"] == "jitter"]


def test_short_loop_after_long_start_up_is_the_main_loop(analyse):
    program, main = started()
    main.work(500 * MS)
    for _ in range(40):
        frame(main)
    main.copy(1 << 16, "device", "pageable")
    main.work(200 * MS)
    main.free(1 << 20)
    assert main_count(analyse(program)) == 40


def test_body_of_one_launch(analyse):
    program, main = started()
    for _ in range(4000):
        main.launch("invert", 2 * US)
    main.sync()
    report = analyse(program)
    assert main_count(report) == 4000
    assert not jitter(report)


@pytest.mark.parametrize("body", ["AABB", "ABACBC", "A" * 20 + "s", "AsBsCs", "ABABABCDCDs"])
def test_bodies_with_no_call_that_is_made_just_once(analyse, body):
    program, main = started()
    for _ in range(30):
        for step in body:
            main.sync() if step == "s" else main.launch(step, 10 * US)
    main.copy(64, "device", "pageable")
    assert main_count(analyse(program)) == 30


@pytest.mark.parametrize("frees", [False, True])
def test_allocation_alone_marks_the_iterations(analyse, frees):
    program, main = started()
    for _ in range(40):
        main.malloc(8 << 20)
        for _ in range(2):
            main.launch("blur", 100 * US)
        if frees:
            main.free(8 << 20)
    assert main_count(analyse(program)) == 40


def test_nested_loops_with_varying_counts(analyse):
    program, main = started()
    inner = [program.random.randint(2, 26) for _ in range(60)]
    for count in inner:
        frame(main, "prepare")
        for _ in range(count):
            frame(main, "reset", "solve")
        frame(main, "check")
    report = analyse(program)
    assert counts(report) == [60, sum(inner)]
    assert not jitter(report)


def test_few_passes_leave_the_inner_loop_as_the_main_one(analyse):
    program, main = started()
    for _ in range(3):
        main.memset(1 << 20)
        for _ in range(50):
            frame(main)
        main.copy(1 << 20, "device", "pageable")
        main.work(1 * MS)
    report = analyse(program)
    assert main_count(report) == 150
    assert report["loops"][0]["slow"] == []


def test_iterations_that_differ(analyse):
    program, main = started()
    for _ in range(200):
        main.launch("detect", 50 * US)
        main.launch(program.random.choice(["track", "search"]), 20 * US)
        main.sync()
    assert main_count(analyse(program)) == 200


@pytest.mark.parametrize("every", [None, 50])
def test_occasional_work_makes_no_outer_loop(analyse, every):
    program, main = started()
    chosen = range(49, 1000, every) if every else program.random.sample(range(1000), 20)
    for index in range(1000):
        frame(main)
        if index in chosen:
            main.copy(1 << 20, "device", "pageable")
    assert main_count(analyse(program)) == 1000


@pytest.mark.parametrize("stacks", [False, True])
def test_warm_up_loop_is_not_part_of_the_timed_loop(analyse, stacks):
    program, main = started()
    for line, count in (10, 20), (20, 100):
        for _ in range(count):
            for kernel in "blur", "sharpen":
                main.launch(kernel, 50 * US, at=[f"main.cu:{line} main"] if stacks else [])
        main.sync(at=[f"main.cu:{line + 2} main"] if stacks else [])
    report = analyse(program)
    assert counts(report) == [100]
    assert report["has_main_loop"] and not jitter(report)


def test_slow_first_iteration_is_start_up(analyse):
    program, main = started()
    with main.delay("lazy-load"):
        main.launch("blur", 50 * US, cost=20 * MS)
    frame(main, "sharpen")
    for _ in range(49):
        frame(main)
    (loop,) = analyse(program)["loops"]
    assert (loop["iterations"], loop["slow"]) == (50, [])
    assert loop["max_ns"] < MS


@pytest.mark.parametrize("between", ["malloc", "copy", "sync"])
def test_pipeline_that_runs_once_has_no_loop(analyse, between):
    program, main = started()
    for stage in range(8):
        main.sync() if between == "sync" else getattr(main, between)(1 << 20)
        main.launch(f"stage{stage}", 100 * US)
    main.sync()
    assert analyse(program)["loops"] == []


@pytest.mark.parametrize("own", ["buffer", "stream"])
def test_for_over_the_stages_of_a_pipeline_is_no_loop(analyse, own):
    program, main = started()
    for _ in range(8):
        if own == "buffer":
            main.malloc(1 << 20)
        main.launch("stage", MS, program.stream() if own == "stream" else None)
    main.sync()
    assert analyse(program)["loops"] == []


@pytest.mark.parametrize("source", ["pageable", "pinned"])
def test_waiting_copies_do_not_divide_a_frame(analyse, source):
    program, main = started()
    stream = program.stream()
    for _ in range(10):
        for _ in range(24):
            main.copy(1 << 20, source, stream=stream)
            main.launch("fft", 50 * US, stream)
        main.sync()
    assert main_count(analyse(program)) == 10


def test_loop_beside_longer_one_off_work_is_not_the_main_loop(analyse):
    program, main = started()
    for _ in range(10):
        frame(main)
    main.launch("solve", 100 * MS)
    main.sync()
    report = analyse(program)
    assert (counts(report), report["has_main_loop"]) == ([10], False)


def test_no_iteration_spans_a_hole(analyse):
    program, main = started()
    for part in range(2):
        for _ in range(30):
            frame(main)
        if part == 0:
            main.launch("blur", 50 * US)
            program.add("holes", start_ns=main.now, end_ns=main.now + 50 * MS, reason="paused")
            main.wait_until(main.now + 50 * MS)
            frame(main, "sharpen")
    (loop,) = analyse(program)["loops"]
    assert loop["iterations"] == 60 and loop["max_ns"] < MS


@pytest.mark.parametrize("cut", range(1, 4))
def test_trace_cut_anywhere_keeps_whole_iterations(analyse, cut):
    program = Program(noise=0.05)
    for step in ("ABCs" * 21)[cut:][:80]:
        program.main.sync() if step == "s" else program.main.launch(step, 50 * US)
    assert main_count(analyse(program)) == 19


def train_step(main, autograd, layers=6):
    main.launch("at::native::embed", 20 * US)
    for _ in range(layers):
        main.launch("gemm", 20 * US)
        main.launch("at::native::gelu", 20 * US)
    main.launch("at::native::loss", 20 * US)
    if autograd:
        autograd.wait_until(main.now + 30 * US)
        for _ in range(layers):
            autograd.launch("at::native::gelu_backward", 20 * US)
            autograd.launch("gemm", 20 * US)
        main.wait_until(autograd.now + 30 * US)
        main.launch("at::native::adam", 20 * US)
    main.copy(4, "device", "pageable")


def test_main_and_autograd_threads_make_one_loop(analyse):
    program, main = started(noise=0)
    autograd = program.thread()
    for step in range(15):
        train_step(main, autograd)
        if step == 2:
            main.sync()
    (loop,) = analyse(program)["loops"]
    assert (loop["thread"], loop["iterations"]) == (main.id, 12)
    assert loop["gpu_time_ns"] > 27 * 20 * US


@pytest.mark.parametrize("passes", [1, 3])
def test_layers_are_not_steps(analyse, passes):
    program, main = started()
    for _ in range(passes):
        train_step(main, None, layers=24)
    assert main_count(analyse(program)) is None


def test_rhythm_tells_steps_where_all_layers_are_alike(analyse):
    program, main = started()
    for _ in range(40):
        main.work(8 * US)
        for _ in range(24):
            for kernel in "gemm", "at::native::relu":
                main.work(15 * US)
                main.launch(kernel, 3 * US)
    main.sync()
    assert counts(analyse(program)) == [40]


def test_independent_threads_have_a_loop_each(analyse):
    program, main = started()
    worker = program.thread()
    for thread, count, duration in (main, 100, 200 * US), (worker, 300, 20 * US):
        stream = program.stream()
        for _ in range(count):
            thread.launch("filter", duration, stream)
            thread.sync(stream)
            thread.work(40 * US)
    loops = analyse(program)["loops"]
    assert [(loop["thread"], loop["iterations"]) for loop in loops] == [
        (main.id, 100),
        (worker.id, 300),
    ]


def test_thread_that_works_on_request_is_neither_helper_nor_main(analyse):
    program, main = started()
    worker = program.thread()
    for index in range(700):
        if index in (3, 20, 215, 345, 435, 565, 690):
            worker.wait_until(main.now + 30 * US)
            worker.launch("build_map", 20 * US)
            main.wait_until(worker.now + 10 * US)
        frame(main)
    assert counts(analyse(program)) == [700, 7]


@pytest.mark.parametrize("name, steps", [("ProfilerStep#{}", 3), ("frame", 8), ("scan {}", 8)])
def test_annotations_win(analyse, name, steps):
    program, main = started()
    for step in range(steps):
        with main.range(name.format(step)):
            for _ in range(10):
                frame(main)
    report = analyse(program)
    assert main_count(report) == steps
    assert report["loops"][0]["name"] == name.rstrip("{}# ")


def test_sync_between_two_annotated_steps_is_part_of_neither(analyse):
    program, main = started()
    for step in range(100):
        with main.range("step"):
            main.launch("advance", 500 * US)
        if step == 10:
            main.sync()
    (loop,) = analyse(program)["loops"]
    assert loop["max_ns"] < 100 * US


def test_range_around_each_launch_is_no_step(analyse):
    program, main = started()
    for _ in range(20):
        for _ in range(12):
            with main.range("smooth"):
                main.launch("smooth", 10 * US)
        main.sync()
    assert main_count(analyse(program)) == 20


def nested_with_names():
    program, main = started()
    for _ in range(10):
        main.launch("begin(int)", 10 * US, at="/src/solver.cu:10 solve")
        for _ in range(7):
            with main.range("sweep"):
                main.launch("relax(float*)", 10 * US, at="/src/solver.cu:12 solve")
                main.sync(at="/src/solver.cu:13 solve")
    return program


@pytest.mark.parametrize("spec", ["nvtx:sweep", "kernel:relax", "site:solver.cu:13"])
def test_loop_option(analyse, spec):
    assert main_count(analyse(nested_with_names(), "--loop", spec)) == 70


@pytest.mark.parametrize(
    "spec, complaint",
    [
        ("nvtx:swept", "no range of that name"),
        ("kernel:missing", "no kernel of that name"),
        ("site:olver.cu:13", "from that line"),
        ("site:solver.cu", "site:FILE:LINE"),
        ("relax", "kernel:NAME"),
    ],
)
def test_loop_option_that_matches_nothing(gapscope, spec, complaint):
    trace = nested_with_names().write()
    assert complaint in gapscope("report", trace, "--loop", spec, status=2).stderr


def random_body(dice):
    """Steps as (line, kind, repeats), with a launch of its own, in an order that can be told."""
    kinds = dice.choices(["launch", "memset", "upload", "download", "sync"], [6, 1, 1, 1, 1], k=8)
    kinds = ["launch", *kinds[: dice.randint(0, 8)]]
    repeats = [1] + [dice.choice([1, 1, 1, 4, 20, None]) for _ in kinds[1:]]
    return [
        (line, kind, count if kind == "launch" else 1)
        for line, (kind, count) in enumerate(zip(kinds, repeats), 20)
    ]


def issue(main, kind, line, stacks):
    at = [f"app.cu:{line} main"] if stacks else []
    if kind == "launch":
        main.launch(f"kernel{line}", 10 * US, at=at)
    elif kind == "sync":
        main.sync(at=at)
    elif kind == "memset":
        main.memset(4096, at=at)
    else:
        main.copy(4096, *(("device", "pageable") if kind == "download" else ()), at=at)


@pytest.mark.parametrize("seed", range(60))
def test_random_programs(analyse, seed):
    dice = random.Random(seed)
    stacks, iterations, body = seed % 2, dice.randint(20, 60), random_body(dice)
    program, main = started(seed)
    for line in range(dice.randint(0, 3)):
        issue(main, dice.choice(["launch", "upload", "memset"]), line + 1, stacks)
    for _ in range(iterations):
        for line, kind, repeats in body:
            for _ in range(repeats or dice.randint(2, 12)):
                issue(main, kind, line, stacks)
    issue(main, "download", 90, stacks)
    report = analyse(program)
    assert main_count(report) == iterations, body
    assert not jitter(report)


@pytest.mark.parametrize("function", ["train", "forward"])
@pytest.mark.parametrize(("called_by", "iterations"), [("run.py", 24), ("module.py", None)])
def test_who_calls_a_function_tells_layers_and_not_its_name(
    analyse, function, called_by, iterations
):
    program, main = started()
    folder = "/venv/lib/python3.12/site-packages/torch/nn/modules/" * (called_by == "module.py")
    torch = "/venv/lib/python3.12/site-packages/torch/lib/libtorch_cuda.so!at::native::op"
    with main.frame("run.py:3 <module>", f"{folder}{called_by}:9 call"):
        for _ in range(24):
            main.launch("gemm", 20 * US, at=[f"model.py:11 {function}", torch])
            main.launch("at::native::gelu", 20 * US, at=[f"model.py:12 {function}", torch])
        main.launch("at::native::loss", 20 * US, at=[f"model.py:14 {function}", torch])
    main.sync(at="run.py:4 <module>")
    assert main_count(analyse(program)) == iterations
