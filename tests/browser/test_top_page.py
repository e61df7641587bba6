"""The data of "Where the time goes", and the pages that top.test.js tries in headless Chromium."""

import json
import re
from pathlib import Path

from support import scenes
from support.program import MS, US, Program

MIB = 1 << 20
LIBRARY = "/venv/lib/python3.12/site-packages/nets/layers.py"
MOST_BYTES = 1_500_000


def solver(iterations=50, **meta):
    """`solve` has 3/4 of the GPU time, and `check` nearly all of the host's and the idle time.
    Line 12 leaks 1 MiB in each iteration. Line 40 holds 1 GiB once, for 0.005% of the run."""
    program = Program(**meta)
    main = program.main
    with main.frame("main.cu:50 main"):
        main.malloc(64 * MIB, at="main.cu:5 setup")
        main.launch("fill", 70 * US, at="main.cu:6 setup")
        main.sync(at="main.cu:7 setup")
        for _ in range(iterations):
            with main.range("solving"):
                main.malloc(MIB, at="solve.cu:12 solve", cost=2 * US)
                for _ in range(3):
                    main.launch("relax", 100 * US, at="solve.cu:14 solve")
            with main.range("checking"):
                main.launch("norm", 100 * US, at="check.cu:20 check")
                main.sync(at="check.cu:21 check")
                main.work(2 * MS)
                main.sync(at="check.cu:23 check")
        main.malloc(1024 * MIB, at="save.cu:40 save", cost=5 * US)
        main.free(1024 * MIB, at="save.cu:41 save")
        main.work(MS)
        main.sync(at="main.cu:60 finish")
    return program


def once():
    program = Program()
    program.main.launch("first", 3 * MS, at="main.cu:3 main")
    program.main.graph(MS, at="main.cu:4 main")
    program.main.sync(at="main.cu:5 main")
    return program


def packaged():
    program = Program()
    for _ in range(30):
        program.main.launch("gemm", MS, at=["train.py:8 step", f"{LIBRARY}:70 attend"])
        program.main.launch("relu", MS // 4, at=["train.py:8 step", f"{LIBRARY}:90 activate"])
        program.main.sync(at="train.py:9 step")
    return program


def crowded():
    """Twenty kernels, and host code that leaves the GPU idle far longer than any of them."""
    program = Program()
    for _ in range(30):
        for line in range(1, 21):
            program.main.launch(f"k{line}", 10 * line * US, at=f"main.cu:{line} main")
        program.main.sync(at="main.cu:30 main")
        program.main.work(5 * MS)
    return program


def hostile():
    program = Program()
    for _ in range(30):
        with program.main.range(scenes.MARKUP):
            program.main.malloc(MIB, at="<b>bold.cu:3 <u>f")
            program.main.launch(scenes.MARKUP, MS, at="<b>bold.cu:4 <u>f")
            program.main.sync(at="<b>bold.cu:5 <u>f")
    return program


def sprawling(lines, syncs):
    """Each line launches a kernel of its own, with a long name. One call costs only host time."""
    program = Program()
    main = program.main
    for line in range(1, lines + 1):
        at = f"{'<' * 60}.cu:{line} step{line}"
        with main.range(f"{line}{'<' * 200}"):
            main.launch(f"k{line}<{'T' * 400}>", (20 + line % 7) * US, at=at)
        if line <= syncs:
            main.sync(at=f"wait.cu:{line} wait")
    main.launch("long", 100 * MS, at="main.cu:1 main")
    main.call("cudaGetDeviceProperties", cost=90 * MS, at="slow.cu:9 ask")
    main.sync(at="main.cu:2 main")
    return program


def top_data(gapscope, program, *options):
    gapscope("report", *options, "-o", "page.html", program.write())
    data = re.search(r'id="data"[^>]*>(.*?)</script', Path("page.html").read_text(), re.S)[1]
    return json.loads(data)["top"], data.index('"timeline":') - data.index('"top":')


def view_of(top, by):
    return next(view for view in top["views"] if view["by"] == by)


def test_a_sprawling_trace_fits_and_keeps_its_sums(gapscope):
    top, size = top_data(gapscope, sprawling(lines=6000, syncs=1500))
    assert MOST_BYTES / 3 < size < MOST_BYTES
    launches = [amount["word"] for amount in top["amounts"]].index("launches")
    for view in top["views"]:
        leaves = [row[6] for row in view["rows"] if len(row) > 6]
        assert sum(leaf[launches] for leaf in leaves if len(leaf) > launches) == 6001
    names = [row[3] for row in view_of(top, "line")["rows"]]
    assert len(names) < 6000 and "slow.cu:9" in names
    syncs = {row[3] for row in view_of(top, "sync")["rows"]}
    assert {f"wait.cu:{line}" for line in range(1, 1501)} <= syncs


def test_a_rare_row_keeps_its_pieces_among_many_longer_ones(gapscope):
    program = Program()
    for _ in range(3):
        with program.main.range("step"):
            for index in range(12000):
                program.main.launch("often", 50 * US, at="main.cu:3 main")
                if index % 4000 == 10:
                    program.main.launch("rare", 2 * US, at="main.cu:4 main")
    top, _ = top_data(gapscope, program, "--loop=nvtx:step")
    view = view_of(top, "kernel")
    gpu = {row[3]: view["pieces"][3 * i] for i, row in enumerate(view["rows"])}
    assert gpu["main.cu:4"][0] == 0 and gpu["main.cu:4"][2::2] == [2 * US] * 3
    assert gpu["main.cu:3"][0] == 1 and 1000 < len(gpu["main.cu:3"]) // 2 < 12000


def test_a_window_counts_the_memory_from_before_it(gapscope):
    top, _ = top_data(gapscope, solver(), "--from=50ms", "--to=60ms")
    memory = top["memory"]
    totals = [sum(column[2:]) // MIB for column in memory["columns"]]
    assert memory["span"] == [50 * MS, 60 * MS]
    assert totals == sorted(totals) and sorted(set(totals)) == [85, 86, 87, 88, 89]


def test_top_in_chromium(gapscope, chromium):
    programs = dict(solver=solver(), once=once(), packaged=packaged(), hostile=hostile())
    programs.update(crowded=crowded())
    for name, program in programs.items():
        gapscope("report", "-o", f"{name}.html", program.write(f"{name}.gapscope"))
    ranks = [solver(rank=r, pid=r + 1, uuids=[f"G{r}"]).write(f"rank{r}") for r in range(2)]
    gapscope("report", "-o", "job.html", *ranks)
    gapscope("report", "-o", "solver.json", "solver.gapscope")
    gapscope("report", "-o", "merged.html", "solver.json")
    gapscope("top", "--by=function", "-o", "function.json", "solver.gapscope")
    chromium("top")
