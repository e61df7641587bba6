"""Time and memory of the report: on long traces, many ranks or threads, and beside `top` and
`nsys analyze`.

Times are medians of runs in turn. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.scoreboard import print_table

MILLION = 10**6
RANKS, RANK_EVENTS = 256, 100_000
FEW_THREADS, MANY_THREADS, THREAD_EVENTS = 10, 10_000, 2 * MILLION
PARTS = ["length", "top", "ranks", "threads", "nsys"]
VIEWS = ["range", "function", "line", "operator", "kernel", "sync", "memory"]

Command = list[str | Path]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


@dataclass
class Target:
    name: str
    value: float
    limit: float

    def cells(self) -> list[str]:
        met = "yes" if self.value <= self.limit else "NO"
        return [self.name, f"{self.value:.3g}", str(self.limit), met]


def measure(command: Command, folder: Path) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.rows: list[list[str]] = []

    def compare(self, commands: dict[str, Command], runs: int) -> list[Cost]:
        rounds = [[measure(each, self.folder) for each in commands.values()] for _ in range(runs)]
        medians = []
        for name, costs in zip(commands, zip(*rounds)):
            cost = Cost(
                statistics.median(cost.seconds for cost in costs),
                statistics.median(cost.cpu_seconds for cost in costs),
                max(cost.peak_bytes for cost in costs),
            )
            medians.append(cost)
            figures = f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", str(cost.peak_bytes >> 20)
            self.rows.append([name, *figures])
        return medians

    def report(self, path: Path) -> Command:
        return [self.options.gapscope, "report", "--format", "json", "-o", "report.json", path]

    def result(self) -> Any:
        return json.loads((self.folder / "report.json").read_text())

    def generate(self, name: str, *words: int | str) -> Path:
        subprocess.run([self.options.generate, self.folder / name, *map(str, words)], check=True)
        return self.folder / name

    def length(self) -> list[Target]:
        paths = {n: self.generate(f"{n}.gapscope", n * MILLION) for n in (1, 10)}
        commands = {f"{n} million events": self.report(path) for n, path in paths.items()}
        short, long = self.compare(commands, self.options.runs)
        assert self.result()["findings"][0]["speedup"], "the report made no prediction"
        return [
            Target("time for 10 million over 1 million", long.seconds / short.seconds, 12),
            Target("bytes for each of 10 million events", long.peak_bytes / (10 * MILLION), 128),
        ]

    def top(self) -> list[Target]:
        path = self.generate("long.gapscope", 10 * MILLION)
        commands = {"10 million events, beside top": self.report(path)}
        for view in VIEWS:
            commands[f"top --by {view}"] = [self.options.gapscope, "top", "--by", view, path]
        report, *views = self.compare(commands, self.options.runs)
        slowest = max(cost.seconds for cost in views)
        return [Target("the slowest view of top over the report", slowest / report.seconds, 1)]

    def ranks(self) -> list[Target]:
        (self.folder / "job").mkdir()
        for rank in range(RANKS):
            self.generate(f"job/{rank}.gapscope", RANK_EVENTS, rank)
        two_cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        command = ["taskset", "-c", two_cores, *self.report(self.folder / "job")]
        (cost,) = self.compare({f"{RANKS} ranks of {RANK_EVENTS:,} events": command}, 1)
        found = [f["ranks"] for f in self.result()["findings"] if f["rule"] == "straggler"]
        assert found == [[3]], "the report did not name the straggler"
        return [Target(f"seconds for {RANKS} ranks on two cores", cost.seconds, 60)]

    def threads(self) -> list[Target]:
        return [self.threads_of(form) for form in ("workers", "serial")]

    def threads_of(self, form: str) -> Target:
        commands = {
            f"{THREAD_EVENTS:,} events, {n:,} threads ({form})": self.report(
                self.generate(f"{form}-{n}.gapscope", THREAD_EVENTS, form, n)
            )
            for n in (FEW_THREADS, MANY_THREADS)
        }
        few, many = self.compare(commands, self.options.runs)
        assert self.result()["loops"], "the report found no loop"
        name = f"time for {MANY_THREADS:,} threads over {FEW_THREADS} ({form})"
        return Target(name, many.seconds / few.seconds, 2)

    def nsys(self) -> list[Target]:
        if not self.options.export or not shutil.which(self.options.nsys):
            print("Comparing with nsys needs --export FILE.sqlite and nsys.", file=sys.stderr)
            return []
        export = Path(shutil.copy(self.options.export, self.folder / "export.sqlite"))
        commands = {
            "an nsys export": self.report(export),
            "the same, by nsys analyze": [self.options.nsys, "analyze", export],
        }
        ours, theirs = self.compare(commands, self.options.runs)
        return [Target("time over that of nsys analyze", ours.seconds / theirs.seconds, 0.2)]


def absolute(path: str) -> Path:
    return Path(path).absolute()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gapscope", type=absolute, required=True)
    parser.add_argument("--generate", type=absolute, required=True)
    parser.add_argument("--export", help="an nsys SQLite export of about 700,000 events")
    parser.add_argument("--nsys", default="nsys")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    rows: list[list[str]] = []
    targets: list[Target] = []
    for part in [options.only] if options.only else PARTS:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(options, Path(folder))
            targets += getattr(bench, part)()
            rows += bench.rows
    print_table(["report", "seconds", "CPU seconds", "peak MiB"], rows)
    print()
    print_table(["target", "measured", "at most", "met"], [target.cells() for target in targets])
    return int(any(target.value > target.limit for target in targets))


if __name__ == "__main__":
    sys.exit(main())
