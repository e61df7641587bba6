"""Makes the pages that tables.test.js tries in headless Chromium."""

import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import scenes
from support.program import MS, US, Program


def ahead():
    """The host queues 418 us of GPU work in 4 us, in more iterations than the chart has pixels."""
    program = Program()
    for _ in range(900):
        program.main.launch("step", 418 * US, at="main.cu:7 main")
    program.main.sync(at="main.cu:9 main")
    return program


def kernels(pid):
    """`gemm` has two block sizes and two launchers. `eighth` has 12.5% of the time."""
    program = Program(pid=pid, uuids=[f"GPU-{pid}"])
    main = program.main
    for _ in range(10):
        at = ["net.cu:7 step", "/usr/lib/libcublas.so.12!cublasGemm"]
        main.launch("gemm", 6 * MS, block=256, at=at)
        main.launch("gemm", 1875 * US, block=128, at="net.cu:9 step")
        main.launch("eighth", 1125 * US, at="net.cu:11 step")
    main.sync()
    return program


def make_pages(gapscope, source):
    gapscope("report", "-o", "ahead.html", ahead().write("ahead"))
    gapscope("report", "--deadline=2ms", "-o", "deadline.html", scenes.frames().write("frames"))
    gapscope("report", "-o", "kernels.html", *(kernels(pid).write(f"k{pid}") for pid in (1, 9)))
    Path("mpi").mkdir()
    for packed in (source / "tests/traces").glob("mpi.slow.*.gz"):
        Path("mpi", packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    gapscope("report", "-o", "mpi.html", "mpi")
    gapscope("report", "-o", "mpi.txt", "mpi")


def test_tables_in_chromium(gapscope, source, tmp_path):
    browser = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not browser or not shutil.which("node"):
        pytest.skip("needs node, and chromium on PATH or named by CHROMIUM")
    if not (source / "node_modules/playwright-core").exists():
        pytest.skip("needs playwright-core: run npm ci")
    make_pages(gapscope, source)
    done = subprocess.run(
        ["node", "--test-reporter=spec", source / "tests/browser/tables.test.js"],
        env={**os.environ, "CHROMIUM": browser, "PAGES": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
