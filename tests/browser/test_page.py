"""Makes the pages that page.test.js tries in headless Chromium."""

from pathlib import Path

from support import scenes
from support.program import MS, US, Program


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


def make_pages(gapscope):
    Path("<b>bold.cu").write_text(f"// {scenes.MARKUP}\n" * 100)
    hostile = scenes.temp_buffer(kernel=scenes.MARKUP, file="<b>bold.cu", program="<i>app")
    times = dict(start_ns=hostile.start, end_ns=hostile.main.now, thread=hostile.main.id)
    hostile.add("ranges", kind="nvtx", name=hostile.string("<u>label</u>"), **times)
    programs = dict(slow=scenes.temp_buffer(), fixed=scenes.temp_buffer(fixed=True))
    programs.update(frames=scenes.frames(), hostile=hostile, ahead=ahead())
    programs.update(graphs=graphs(50), graph=graphs(1, "fill"))
    for name, program in programs.items():
        program.write(f"{name}.gapscope")
        options = ["--deadline=2ms", "--loop=nvtx:frame"] if name == "frames" else []
        gapscope("report", *options, "-o", f"{name}.html", f"{name}.gapscope")
    gapscope("diff", "-o", "diff.html", "slow.gapscope", "fixed.gapscope")
    for rank in range(3):
        scenes.temp_buffer(rank=rank, host=f"node{rank}", uuids=[f"G{rank}"]).write(f"rank{rank}")
        gapscope("report", "-o", f"rank{rank}.json", f"rank{rank}")
    gapscope("report", "-o", "job.html", "rank0.json", "rank1.json", "rank2.json")


def test_pages_in_chromium(gapscope, chromium):
    make_pages(gapscope)
    chromium("page")
