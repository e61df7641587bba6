"""Each view puts time in the row that a user would look for."""

import re

import pytest
from loops.host import Host
from support import foreign, scenes
from support.program import MS, US, Program
from support.rows import find, names, top, walk

PACKAGE = "/venv/lib/python3.12/site-packages/"
MODULE = PACKAGE + "torch/nn/modules/module.py:1790 _call_impl"
MODEL = PACKAGE + "transformers/modeling.py"


def each(row, key):
    return row["per_iteration"][key]


def steps_in_ranges(label=lambda step: "step"):
    program = Program()
    main = program.main
    for step in range(30):
        with main.range(label(step)):
            with main.range("load"):
                main.work(400 * US)
            with main.range("solve"):
                for layer in range(2):
                    with main.range(f"layer {layer}"):
                        main.launch("advance", 100 * US, at="main.cu:7 main")
                main.copy(1 << 20, "device", "pinned", program.legacy[0], at="main.cu:8 main")
                main.sync(at="main.cu:9 main")
    return program


def test_ranges_nest_and_have_their_own_durations(divide):
    rows = divide(steps_in_ranges(), "range", "--total")
    load, solve = find(rows, "step", "load"), find(rows, "step", "solve")
    assert load["total"]["host_ns"] == 30 * 400 * US
    assert each(load, "idle_ns") == pytest.approx(400 * US, rel=0.05)
    assert load["total"]["launches"] == load["total"]["gpu_ns"] == 0
    assert [each(solve, key) for key in ("launches", "syncs")] == [2, 1]
    assert each(solve, "copied_bytes") == pytest.approx(1 << 20, rel=1e-5)
    assert sorted(names(solve)) == ["(itself)", "layer 0", "layer 1"]
    assert each(find(solve, "layer 1"), "gpu_ns") == 100 * US


@pytest.mark.parametrize("label", ["step {}", "ProfilerStep#{}", "frame{}"])
def test_numbered_steps_are_one_row(divide, label):
    rows = divide(steps_in_ranges(label.format), "range")
    assert [row["name"] for row in rows["rows"] if row["kind"] == "range"] == [label.format("N")]


def test_ranges_that_only_overlap_lose_no_time(divide):
    program = Program()
    main = program.main
    for name, start, end in [("a", 0, 6), ("b", 4, 10)]:
        times = dict(start_ns=main.now + start * MS, end_ns=main.now + end * MS)
        program.add("ranges", thread=main.id, kind="nvtx", name=program.string(name), **times)
    main.work(10 * MS)
    main.launch("late", US)
    rows = divide(program, "range")
    paths = [("a", "(itself)"), ("a", "b"), ("b",)]
    assert [find(rows, *path)["total"]["host_ns"] for path in paths] == [4 * MS, 2 * MS, 4 * MS]


def test_the_report_has_the_top_level_ranges_and_opens_a_lone_one(gapscope, analyse):
    ranges = analyse(steps_in_ranges())["ranges"]
    listed = {(row["name"], row["depth"]): row for row in ranges if row["kind"] == "range"}
    assert set(listed) == {("step", 1), ("load", 2), ("solve", 2)}
    assert (listed["load", 2]["host_ns"], listed["solve", 2]["launches"]) == (400 * US, 2)
    text = gapscope("report", steps_in_ranges().write()).stdout
    assert re.search(r"Ranges, for each iteration\n.*\n   step .*\n     load +400 us +- ", text)
    assert analyse(scenes.temp_buffer())["ranges"] == []
    assert analyse(scenes.frames(label="cub::DeviceReduce::Sum"))["ranges"] == []


@pytest.mark.parametrize("waits", [True, False])
def test_another_threads_work_is_in_a_range_only_if_its_thread_waits_for_it(divide, waits):
    program = Program()
    main, other, host = program.main, program.thread(), Host(program.main)
    for _ in range(40):
        main.launch("prepare", 100 * US, at="main.cu:7 main")
        host.read()
        with main.range("meanwhile"):
            other.wait_until(main.now + 30 * US)
            for _ in range(3):
                other.launch("finish", 100 * US, at="pool.cu:20 run")
                other.work(200 * US)
            other.sync(at="pool.cu:22 run")
            host.spend(other.now + 30 * US - main.now, on_cpu=not waits, voluntary_switches=waits)
    row = find(divide(program, "range", "--loop=kernel:prepare"), "meanwhile")
    assert each(row, "launches") == pytest.approx(3 * waits, abs=0.1)
    assert each(row, "host_ns") == pytest.approx(673 * US, rel=0.05)


def test_a_trace_with_no_ranges_says_so(divide):
    assert "no ranges" in divide(scenes.temp_buffer(), "range")["notes"][0]


def test_host_code_lies_between_the_lines_around_it(divide):
    rows = divide(scenes.temp_buffer(), "line")
    between = find(rows, "host code between filter.cu:88 and filter.cu:79")
    assert each(between, "idle_ns") == pytest.approx(140 * US, rel=0.03)
    assert each(find(rows, "filter.cu:80", "blur"), "gpu_ns") == pytest.approx(230 * US, rel=0.01)
    assert each(find(rows, "filter.cu:88", "cudaFree"), "syncs") == 1


def test_samples_place_host_code_even_in_gaps_that_have_none(divide):
    program = Program(facts=True)
    main = program.main
    for step in range(40):
        if step % 4 == 1:
            main.busy_in(3 * MS, ["main.cu:5 main", "decode.cu:70 decode"])
        else:
            main.work(3 * MS)
        main.launch("draw", 200 * US, at="main.cu:7 main")
        if step == 20:
            main.busy_in(50 * MS, ["main.cu:8 main", "log.cu:9 rotate"])
        main.work(100 * US)
        main.sync(at="main.cu:9 main")
    rows = divide(program, "function", "--total")
    decode, rotate = (find(rows, "main", name)["total"]["host_ns"] for name in ("decode", "rotate"))
    assert decode == pytest.approx(39 * 3 * MS, rel=0.01)
    assert rotate == pytest.approx(50 * MS, rel=0.01)


def decoder():
    """Two classes of one package, whose methods have one name."""
    program = Program()
    main = program.main
    with main.frame("chat.py:15 main", f"{MODEL}:400 generate", MODULE):
        for _ in range(30):
            for caller, lines in [(308, (254, 280)), (322, (175,))]:
                for line in lines:
                    inside = [f"{MODEL}:{caller} forward", MODULE, f"{MODEL}:{line} forward"]
                    operators = [scenes.operator("linear"), scenes.operator("addmm")]
                    main.launch("gemm", line * US, at=inside + operators)
            main.sync(at=[f"{MODEL}:330 forward", scenes.operator("item")])
    return program


def test_functions_reach_a_packages_namesakes(divide):
    layer = find(divide(decoder(), "function"), "main", "generate", "forward")
    inner = [row for row in layer["children"] if row["kind"] == "function"]
    assert [(row["site"]["line"], each(row, "gpu_ns")) for row in inner] == [
        (254, (254 + 280) * US),
        (175, 175 * US),
    ]
    assert all(row["library"] for row in inner)


def test_lines_go_into_libraries_on_request(divide):
    assert names(find(divide(decoder(), "line"), "chat.py:15")) == ["aten::linear", "aten::item"]
    inner = find(divide(decoder(), "line", "--libraries"), "chat.py:15")
    assert names(inner) == [f"modeling.py:{line}" for line in (280, 254, 175, 330)]


def test_operators_nest_and_flat_gives_their_own_time(divide):
    gemm = find(divide(decoder(), "operator"), "aten::linear", "aten::addmm", "gemm")
    assert each(gemm, "gpu_ns") == (254 + 280 + 175) * US
    flat = divide(decoder(), "operator", "--flat")
    assert each(find(flat, "aten::addmm"), "gpu_ns") == each(gemm, "gpu_ns")
    assert "aten::linear" not in names(flat)


def test_kernels_show_their_operators_and_lines(divide):
    row = find(divide(scenes.training(), "kernel"), "gemm", "aten::mm", "train.py:12")
    assert (row["total"]["operations"], row["total"]["gpu_ns"]) == (100, 100 * 200 * US)


def test_kernels_with_one_short_name_stay_apart(gapscope):
    program = Program()
    kernels = {"void blur<float, 4>(float*)": 300 * US, "void blur<float, 8>(float*)": 100 * US}
    for _ in range(20):
        for name, ns in kernels.items():
            program.main.launch(name, ns, at="main.cu:7 main")
    rows = top(gapscope, "kernel", foreign.Export(program).write())["rows"][:2]
    assert [(row["name"], row["full_name"], row["total"]["gpu_ns"]) for row in rows] == [
        (short, name, 20 * ns) for short, (name, ns) in zip(["blur", "blur #2"], kernels.items())
    ]


def test_a_sync_gets_the_idle_time_that_follows_it_only_if_it_waited(divide):
    program = Program()
    main = program.main
    for _ in range(30):
        main.launch("advance", 200 * US, at="main.cu:7 main")
        main.sync(at="main.cu:8 main")
        main.work(300 * US)
        main.launch("tiny", 2 * US, at="main.cu:9 main")
        main.work(500 * US)
        for _ in range(3):
            main.sync(at="main.cu:10 main")
        main.work(500 * US)
    rows = divide(program, "sync")
    assert names(rows)[:3] == ["main.cu:8", "main.cu:10", "(no sync)"]
    assert each(find(rows, "main.cu:8"), "idle_ns") == pytest.approx(300 * US, rel=0.05)
    assert each(find(rows, "main.cu:8"), "wait_ns") == pytest.approx(200 * US, rel=0.05)
    assert each(find(rows, "main.cu:10"), "idle_ns") < 5 * US
    assert names(divide(program, "sync", "--sort=syncs"))[0] == "main.cu:10"


def test_a_copy_and_its_sync_in_one_operator_are_one_sync(divide, analyse):
    program = Program()
    main, stream = program.main, program.legacy[0]
    for _ in range(30):
        main.launch("gemm", 200 * US, at=["fit.py:3 fit", scenes.operator("mm")])
        with main.frame("fit.py:4 fit", scenes.operator("to")):
            main.copy(4096, "device", "pageable", stream)
            main.sync(stream)
    assert each(find(divide(program, "sync"), "fit.py:4"), "syncs") == 1
    assert analyse(program)["rates"]["syncs"] == 1


def test_a_pause_and_a_hole_are_no_lines_fault(divide):
    rows = divide(scenes.frames(), "line")
    assert each(find(rows, "(pacing)"), "idle_ns") == pytest.approx(9.25 * MS, rel=0.02)
    assert each(rows, "host_ns") < MS

    program = Program()
    main = program.main
    main.launch("early", MS, at="main.cu:3 main")
    main.sync(at="main.cu:4 main")
    program.add("holes", start_ns=main.now, end_ns=main.now + 50 * MS, reason="paused")
    main.work(50 * MS)
    main.launch("late", MS, at="main.cu:5 main")
    rows = divide(program, "line")
    assert find(rows, "(not recorded)")["total"]["idle_ns"] == 50 * MS
    assert rows["total"]["host_ns"] < 2 * MS


def test_a_thread_that_only_sets_up_adds_nothing_to_an_iteration(divide):
    program = Program()
    main = program.main
    main.copy(1 << 20, at="main.cu:3 main")
    worker = program.thread()
    for _ in range(50):
        worker.launch("answer", 200 * US, at="main.cu:10 serve")
        worker.sync(at="main.cu:11 serve")
    main.wait_until(worker.now)
    main.free(1 << 20, at="main.cu:5 main")
    assert each(divide(program, "line"), "host_ns") == pytest.approx(209 * US, rel=0.02)


def test_idle_time_at_the_ends_of_a_run_has_its_range(divide):
    program = Program()
    main = program.main
    with main.range("read"):
        main.work(5 * MS)
    main.launch("once", MS)
    main.sync()
    with main.range("save"):
        main.work(7 * MS)
    rows = divide(program, "range")
    for name, ns in ("read", 5 * MS), ("save", 7 * MS):
        assert find(rows, name)["total"]["idle_ns"] == pytest.approx(ns, rel=0.01)


def test_an_outer_loops_work_is_in_no_row_of_an_iteration(divide):
    program = Program()
    main = program.main
    for _ in range(6):
        for _ in range(30):
            with main.range("solve"):
                main.launch("advance", 100 * US, at="main.cu:7 main")
                main.sync(at="main.cu:8 main")
        main.launch("render", 3 * MS, at="main.cu:10 main")
        main.sync(at="main.cu:11 main")
    rows = divide(program, "line", "--loop=nvtx:solve")
    render = find(rows, "main.cu:10")
    assert not any(render["per_iteration"].values()) and render["total"]["gpu_ns"] == 18 * MS
    outside = each(find(rows, "(outside the iterations)"), "busy_ns")
    assert outside == pytest.approx(15 * MS / rows["iterations"], rel=0.01)


def test_one_occurrence_of_a_range_is_not_divided_by_a_loop_inside_it(gapscope):
    program = Program()
    main = program.main
    for _ in range(10):
        for name in "forward", "backward":
            with main.range(name):
                for _ in range(12):
                    main.launch(name, 100 * US, at=f"{name}.cu:7 layer")
                    main.sync(at=f"{name}.cu:8 layer")
    text = gapscope("top", "--range=backward", program.write()).stdout
    assert text.startswith("Totals") and "one typical occurrence" in text and " 1.2 ms " in text


def served_from_a_graph(nodes, stacks=True):
    program = Program(facts=True)
    main = program.main
    lines = {"gemm": (12, "mm"), "softmax": (13, "softmax")}
    for node, (line, operator) in enumerate(lines.values(), 1):
        frames = ["serve.py:30 main", f"serve.py:{line} forward", scenes.operator(operator)]
        if stacks:
            program.add("graph_nodes", id=node, graph=1, kind="kernel", stack=program.stack(frames))
            program.add("graph_nodes", id=node + 10, graph=2, kind="unknown", original=node)
    for _ in range(30):
        whole = main.graph(300 * US, graph=2, at="serve.py:35 main")
        if nodes:
            program.rows["gpu_ops"].remove(whole)
            for node, name in enumerate(lines):
                start = whole["start_ns"] + node * 200 * US
                shape = program.intern("shapes", kind="kernel", name=name, graph=2)
                times = dict(start_ns=start, end_ns=start + (2 - node) * 100 * US)
                program.add("gpu_ops", **{**whole, **times, "shape": shape, "node": node + 11})
        main.sync(at="serve.py:36 main")
    return program


def test_a_graphs_nodes_have_the_lines_that_captured_them(divide):
    program = served_from_a_graph(nodes=True)
    rows = divide(program, "line")
    assert each(find(rows, "serve.py:12", "in a graph", "aten::mm"), "gpu_ns") == 200 * US
    assert each(find(rows, "serve.py:13", "in a graph", "aten::softmax"), "gpu_ns") == 100 * US
    assert [each(find(rows, "serve.py:35"), key) for key in ("launches", "gpu_ns")] == [1, 0]
    assert not rows["notes"]
    graph = find(divide(program, "function"), "main", "CUDA graph")
    assert (graph["site"]["line"], each(find(graph, "forward"), "gpu_ns")) == (35, 300 * US)
    assert find(divide(program, "kernel"), "gemm", "aten::mm", "serve.py:12")


def test_graphs_without_lines_say_what_would_give_them(divide):
    (note,) = divide(served_from_a_graph(nodes=False), "kernel")["notes"]
    assert "100% of the run's GPU time" in note and "--graph-nodes" in note and "1 us" in note
    rows = divide(served_from_a_graph(nodes=True, stacks=False), "line")
    assert "does not say where the nodes" in rows["notes"][0]
    assert each(find(rows, "serve.py:35"), "gpu_ns") == 300 * US


def test_match_counts_only_what_lies_in_matching_rows(divide):
    rows = divide(decoder(), "function", "--match=MODELING.py:175")
    assert each(rows, "gpu_ns") == 175 * US
    assert "aten::item" not in [row["name"] for row in walk(rows)]
    assert divide(decoder(), "function", "--match=nothing")["rows"] == []
    assert names(divide(scenes.temp_buffer(), "line", "--match=filter.cu:88")) == ["filter.cu:88"]
