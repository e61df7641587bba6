"""Runs the jobs of the trial benchmark within a time budget, and keeps their results.

A part's results are a file with one JSON object a line, written as each job ends.
"""

import argparse
import json
import os
import shlex
import sys
import tempfile
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bench.program_runs import Run, Setup
from support.pairs import Json, Pair

MOST_LINES = 2000  # of a run's output that are kept
TIMEOUTS_FOR_TRY = 10  # it makes many runs, and stops those that hang itself
TAKE_TURN = Path(__file__).resolve().parents[1] / "gpu/take_turn.py"

Command = Sequence[str | Path]


class OutOfTime(Exception):
    pass


@dataclass
class Bench:
    """What all jobs share."""

    options: argparse.Namespace
    traces: Path | None
    deadline: float
    running: set[Run] = field(default_factory=set)

    @property
    def time_left(self) -> float:
        return self.deadline - time.monotonic()

    def stop(self) -> None:
        self.deadline = 0
        for run in list(self.running):
            run.stop()


def read_lines(path: Path) -> list[str]:
    """The middle of a long output is left out."""
    lines = path.read_bytes().decode(errors="replace").splitlines()
    if len(lines) > MOST_LINES:
        lines[MOST_LINES // 2:-MOST_LINES // 2] = [f"({len(lines) - MOST_LINES} more lines)"]
    return lines


class Job:
    """The runs for one row of a table."""

    def __init__(self, bench: Bench, name: str, folder: Path) -> None:
        self.bench, self.options, self.name, self.folder = bench, bench.options, name, folder
        self.directory = folder
        self.timeout: float = self.options.timeout
        self.count = 0

    def run(self, command: Command, timeouts: int = 1) -> Json:
        """Its status is a number as text, or "timeout"."""
        limit = min(self.timeout * timeouts, self.bench.time_left)
        if limit <= 0:
            raise OutOfTime
        self.count += 1
        setup = Setup(self.options.gapscope, None, self.directory, limit, None, False)
        text = shlex.join(["exec", *map(str, command)])
        run = Run(setup, text, self.folder / str(self.count), traced=False)
        self.bench.running.add(run)
        run.run()
        self.bench.running.remove(run)
        if run.timed_out and self.bench.time_left <= 0:
            raise OutOfTime
        output = {name: read_lines(run.folder / name) for name in ("stdout", "stderr")}
        return {**json.loads((run.folder / "run.json").read_text()), **output}

    def in_turn(self, commands: dict[str, Command], runs: int) -> dict[str, list[Json]]:
        """A command that has timed out is not run again."""
        results: dict[str, list[Json]] = {name: [] for name in commands}
        for _ in range(runs):
            for name, command in commands.items():
                if not any(run["status"] == "timeout" for run in results[name]):
                    results[name].append(self.run(command))
        return results

    def plan(self, name: str = "plan") -> Path:
        return self.folder / f"{name}.yaml"

    def attempt(self, command: Command, *flags: str | Path, runs: int | None = None) -> Json:
        """The run of `gapscope try`, with its report if it wrote one."""
        report = self.folder / f"report-{self.count}.json"
        words = [self.options.gapscope, "try", "--format", "json", "--report", report, *flags]
        words += ["--runs", runs or self.options.runs, "--timeout", f"{self.timeout:.0f}s"]
        if self.bench.traces:
            words += ["-o", self.bench.traces / f"{self.folder.name}-{self.count}"]
        result = self.run([*words, "--", *command], TIMEOUTS_FOR_TRY) | {"report": None}
        with suppress(OSError, ValueError):
            result["report"] = json.loads(report.read_text())
        return result

    def applied(self, command: Command, plan: str = "plan") -> Command:
        return [self.options.gapscope, "apply", self.plan(plan), "--", *command]

    def sample(self, pair: Pair, form: str, *arguments: str) -> list[str]:
        """Python samples that collect into one folder take turns, after their imports."""
        first, *rest = pair.command(self.options.samples, form, *arguments)
        turn = [str(TAKE_TURN), str(self.options.folder.absolute() / "turn")]
        return [first, *(turn if pair.is_python else []), *rest]

    def try_and_apply(self, tried: Command, command: Command, runs: int, turns: int) -> Json:
        """Saves a plan from one command, and runs the other without and with it; briefly if that
        plan is empty."""
        result: Json = {"try": self.attempt(tried, "--save", self.plan(), runs=runs), "plan": None}
        commands = {"plain": command}
        if self.plan().exists():
            result["plan"] = self.plan().read_text()
            commands["apply"] = self.applied(command)
        if "name:" not in (result["plan"] or "name:"):
            applied = self.run(commands.pop("apply"))
            return {"apply": [applied], **result, **self.in_turn(commands, min(turns, 2))}
        return {"apply": [], **result, **self.in_turn(commands, turns)}


Work = Callable[[Job], Json]


def perform(bench: Bench, name: str, work: Work) -> Json:
    """`unfinished` says why there is no result."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "".join(c if c.isalnum() else "-" for c in name)[:40])
        folder.mkdir()
        try:
            result = work(Job(bench, name, folder))
        except OutOfTime:
            result = {"unfinished": "out of time"}
        except Exception as error:
            traceback.print_exc()
            result = {"unfinished": repr(error)}
    seconds = round(time.monotonic() - start, 1)
    return {"name": name, "seconds": seconds, "lanes": bench.options.lanes, **result}


def perform_all(bench: Bench, jobs: dict[str, Work], lanes: list[set[int]], path: Path) -> int:
    """Each lane has its own cores. Returns how many jobs are unfinished."""
    waiting, writing = deque(jobs), threading.Lock()
    finished: list[bool] = []

    def names() -> Iterator[str]:
        with suppress(IndexError):
            while True:
                yield waiting.popleft()

    def lane(cpus: set[int]) -> None:
        os.sched_setaffinity(0, cpus)
        for name in names():
            result = perform(bench, name, jobs[name])
            with writing, path.open("a") as results:
                print(json.dumps(result), file=results)
                finished.append("unfinished" not in result)
                said = result.get("unfinished") or f"{result['seconds']} s"
                print(f"{path.stem} {len(finished)}/{len(jobs)} {name}: {said}", file=sys.stderr)

    with ThreadPoolExecutor(len(lanes)) as pool:
        try:
            list(pool.map(lane, lanes))
        finally:
            bench.stop()
    return finished.count(False)


def load(paths: Sequence[Path]) -> list[Json]:
    """A job's last result counts, unless that is unfinished. A line that was cut is ignored."""
    results: dict[str, Json] = {}
    for line in (line for path in paths for line in path.read_text().splitlines()):
        with suppress(ValueError):
            result = json.loads(line)
            if "unfinished" not in result or result["name"] not in results:
                results[result["name"]] = result
    return list(results.values())
