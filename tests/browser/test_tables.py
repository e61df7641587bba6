"""Makes the pages that tables.test.js tries in headless Chromium."""

import gzip
from pathlib import Path

from loops import servers
from support import scenes
from support.program import MS, US, Program
from support.workloads import write_job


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


def requests(worker, number):
    """Two endpoints, and one slow request in each process."""
    if number % 5 == 0:
        return servers.embed(worker, number)
    slower = worker.thread.program.meta["pid"] / 1000 if number == 51 else 0
    return servers.classify(worker, number, 1 + slower)


def make_pages(gapscope, source):
    gapscope("report", "-o", "ahead.html", ahead().write("ahead"))
    gapscope("report", "--deadline=2ms", "-o", "deadline.html", scenes.frames().write("frames"))
    gapscope("report", "-o", "kernels.html", *(kernels(pid).write(f"k{pid}") for pid in (1, 9)))
    Path("mpi").mkdir()
    for packed in (source / "tests/traces").glob("mpi.slow.*.gz"):
        Path("mpi", packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    gapscope("report", "-o", "mpi.html", "mpi")
    gapscope("report", "-o", "mpi.txt", "mpi")
    pool = write_job([server.program for server in servers.processes(requests)], Path("pool"))
    gapscope("report", "-o", "pool.html", pool)
    gapscope("report", "-o", "pool.json", pool)
    gapscope("report", "-o", "pool-of-reports.html", "pool.json")


def test_tables_in_chromium(gapscope, source, chromium):
    make_pages(gapscope, source)
    chromium("tables")
