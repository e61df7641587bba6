"""Makes the pages that findings.test.js tries in headless Chromium."""

import subprocess
from pathlib import Path

from support import scenes
from support.program import MS, US, Program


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


def blocked():
    """Launches are the limit, and an argument that changes stands in a graph's way."""
    program = Program(facts=True)
    for step in range(300):
        for name in "abcdef":
            program.main.launch(name, US, arguments=(0,), at=f"solve.cu:{ord(name)} solve")
        program.main.launch("advance", US, arguments=(step,), at="solve.cu:12 solve")
    program.main.sync(at="solve.cu:20 solve")
    return program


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


def test_findings_in_chromium(gapscope, build, chromium):
    Path("filter.cu").write_text("".join(f"line_{number}();\n" for number in range(1, 100)))
    programs = dict(slow=scenes.temp_buffer(), phases=phases(), blocked=blocked())
    programs.update(rare=scenes.rare_pause(10), frames=scenes.frames())
    for name, program in programs.items():
        options = ["--deadline=2ms", "--loop=nvtx:frame"] if name == "frames" else []
        gapscope("report", *options, "-o", f"{name}.html", program.write(f"{name}.gapscope"))
    make_tried_pages(build)
    chromium("findings")
