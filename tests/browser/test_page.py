"""Makes the pages that page.test.js tries in headless Chromium."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import scenes
from support.program import MS, US, Program


def large():
    """More events than a page keeps."""
    program = scenes.frames()
    main = program.main
    for _ in range(35_000):
        main.launch("tail", 5 * US)
    return program


def ahead():
    """The host queues each millisecond of GPU work in a tenth of that."""
    program = Program()
    for _ in range(20):
        program.main.launch("step", MS, at="main.cu:7 main")
        program.main.work(96 * US)
    program.main.sync(at="main.cu:9 main")
    return program


def graphs(count, kernel=None):
    program = Program()
    if kernel:
        program.main.launch(kernel, 20 * US, at="main.cu:3 main")
    for _ in range(count):
        program.main.graph(MS, at="main.cu:7 main")
        program.main.sync(at="main.cu:8 main")
    return program


def phases():
    """A loop that the GPU limits, and then one that waits in each iteration."""
    program = Program()
    main = program.main
    for _ in range(100):
        main.launch("solve", MS, at="main.cu:7 main")
    main.sync(at="main.cu:9 main")
    for _ in range(100):
        main.launch("render", 200 * US, at="main.cu:12 main")
        main.sync(at="main.cu:13 main")
        main.work(150 * US)
    return program


def make_pages(gapscope):
    Path("filter.cu").write_text("".join(f"line_{number}();\n" for number in range(1, 100)))
    Path("<b>bold.cu").write_text(f"// {scenes.MARKUP}\n" * 100)
    hostile = scenes.temp_buffer(kernel=scenes.MARKUP, file="<b>bold.cu", program="<i>app")
    times = dict(start_ns=hostile.start, end_ns=hostile.main.now, thread=hostile.main.id)
    hostile.add("ranges", kind="nvtx", name=hostile.string("<u>label</u>"), **times)
    programs = dict(slow=scenes.temp_buffer(), fixed=scenes.temp_buffer(fixed=True))
    programs.update(frames=scenes.frames(), hostile=hostile, large=large(), ahead=ahead())
    programs.update(graphs=graphs(50), graph=graphs(1, "fill"), phases=phases())
    for name, program in programs.items():
        program.write(f"{name}.gapscope")
        options = ["--deadline=2ms", "--loop=nvtx:frame"] if name in ("frames", "large") else []
        gapscope("report", *options, "-o", f"{name}.html", f"{name}.gapscope")
    gapscope("diff", "-o", "diff.html", "slow.gapscope", "fixed.gapscope")
    for rank in range(3):
        scenes.temp_buffer(rank=rank, host=f"node{rank}", uuids=[f"G{rank}"]).write(f"rank{rank}")
        gapscope("report", "-o", f"rank{rank}.json", f"rank{rank}")
    gapscope("report", "-o", "job.html", "rank0.json", "rank1.json", "rank2.json")


def make_tried_pages(build):
    same, differs, timed_out = 1, 2, 5
    faster, no_difference, slower = 1, 2, 3
    outcomes = dict(
        faster=(same, faster, 2.91, 3, 3.08, ""),
        flat=(same, no_difference, 0.99, 1, 1.01, "the calls do not repeat often enough"),
        slower=(same, slower, 0.79, 0.8, 0.81, ""),
        differs=(differs, faster, 1.9, 2, 2.1, "<b>a download</b> changed"),
        hung=(timed_out, 0, 0, 0, 0, "it was stopped after 9 s"),
        untried=(0, 0, 0, 0, 0, "its place is unknown"),
    )
    for name, outcome in outcomes.items():
        command = [build / "tests/browser/tried_page", "slow.gapscope", *map(str, outcome)]
        Path(f"tried-{name}.html").write_bytes(subprocess.check_output(command))


def test_pages_in_chromium(gapscope, build, source, tmp_path):
    browser = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not browser or not shutil.which("node"):
        pytest.skip("needs node, and chromium on PATH or named by CHROMIUM")
    if not (source / "node_modules/playwright-core").exists():
        pytest.skip("needs playwright-core: run npm ci")
    make_pages(gapscope)
    make_tried_pages(build)
    done = subprocess.run(
        ["node", "--test-reporter=spec", source / "tests/browser/page.test.js"],
        env={**os.environ, "CHROMIUM": browser, "PAGES": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
