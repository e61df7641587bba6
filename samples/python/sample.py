"""What the Python samples share. They are started, and print, like the CUDA ones."""

import statistics
import sys
import time
import zlib
from collections.abc import Callable, Iterator


class Sample:
    def __init__(self, arguments: list[str]) -> None:
        form, *options = arguments or [""]
        if form not in ("slow", "fixed") or not all("=" in option for option in options):
            sys.exit(f"usage: {sys.argv[0]} slow|fixed [key=value...]")
        self.fixed = form == "fixed"
        self.options = dict(option.split("=", 1) for option in options)
        self.times: list[float] = []

    def option(self, key: str, fallback: int) -> int:
        return int(self.options.get(key, fallback))

    def steps(self, count: int, wait: Callable[[], object]) -> Iterator[int]:
        """Counts a loop's steps and times all but the first tenth. `wait` waits for the GPU."""
        count = max(self.option("steps", count), 2)
        warm_up = count // 10 + 1
        yield from range(warm_up)
        wait()
        start = time.perf_counter_ns()
        yield from range(warm_up, count)
        wait()
        self.times.append((time.perf_counter_ns() - start) / (count - warm_up))


def host_work(microseconds: int) -> None:
    """Stands for the program's own work on the CPU."""
    end = time.perf_counter_ns() + microseconds * 1000
    while time.perf_counter_ns() < end:
        pass


def main(run: Callable[[Sample], object], silent: bool = False) -> None:
    """`run` returns its result as plain numbers."""
    sample = Sample(sys.argv[1:])
    results = [run(sample) for _ in range(max(sample.option("repeat", 1), 1))]
    if not silent:
        print(f"time_ns: {statistics.median(sample.times):.0f}")
        print(f"checksum: {zlib.crc32(repr(results[-1]).encode()):08x}")
