"""Judges the folders that program_runs.py leaves. It needs the analyzer, and no GPU."""

import json
import sqlite3
import statistics
import subprocess
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from bench.slowdown import Log, Loop, compare, counterpart, read_logs
from support.pairs import Json

HEAD = ["program", "untraced", "traced", "lost", "real", "spread", "stated", "loop ms", "", "marks"]
CLOSE = 0.10

LAUNCHES_AND_CAPTURES = """
    SELECT name FROM calls WHERE name GLOB '*EndCapture*'
        OR result = 0 AND name GLOB '*BeginCapture*'
        OR result = 0 AND name GLOB '*Launch*' AND name NOT GLOB '*HostFunc*'
        AND correlation NOT IN (SELECT correlation FROM operations)
    ORDER BY start_ns"""
ANY_RECORD = "SELECT 1 FROM calls UNION ALL SELECT 1 FROM operations LIMIT 1"
FIRST_ISSUE = """
    SELECT max(start_ns) FROM calls WHERE start_ns <= :start AND correlation =
        (SELECT correlation FROM operations WHERE start_ns >= :start ORDER BY start_ns LIMIT 1)"""


@dataclass
class TracedRun:
    lost: Counter[str] = field(default_factory=Counter)
    marks: set[str] = field(default_factory=set)
    stated: float | None = None
    has_loop: bool = False
    pairs: list[tuple[float, float]] = field(default_factory=list)  # its time, and an untraced one


def connect(trace: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(trace))


def answer(gapscope: Path, command: str, trace: Path) -> Json:
    words = [str(gapscope), command, "--config", "/dev/null", "--format", "json", str(trace)]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", check=True)
    return json.loads(done.stdout)


def count_unmatched(database: sqlite3.Connection) -> int:
    """Launches with no GPU record. One that is made during a capture has none by right."""
    captures = count = 0
    for (name,) in database.execute(LAUNCHES_AND_CAPTURES):
        if "Capture" in name:
            captures = max(0, captures + (-1 if "EndCapture" in name else 1))
        elif not captures:
            count += 1
    return count


def examine(trace: Path, lost: Counter[str]) -> int | None:
    """Adds what the trace lacks. Returns its pid, unless it is empty, as a launcher's may be."""
    with connect(trace) as database:
        meta = dict(database.execute("SELECT key, value FROM meta"))
        for reason, records in database.execute("SELECT reason, lost FROM holes"):
            lost["records"] += records
            lost[f"{reason} holes"] += reason != "paused"
        untimed = "SELECT count(*) FROM operations WHERE end_ns = 0"
        lost["untimed"] += database.execute(untimed).fetchone()[0]
        lost["launches with no GPU record"] += count_unmatched(database)
        is_empty = not database.execute(ANY_RECORD).fetchone()
    lost["incomplete traces"] += meta.get("complete") != "1"
    return None if is_empty else int(meta.get("pid", 0))


def main_loop(gapscope: Path, trace: Path, analysis: Json) -> Loop:
    """The verdict's parts add up to a steady iteration. `top` says how many are steady."""
    loop, verdict = analysis["loops"][0], analysis["verdict"]
    steady = answer(gapscope, "top", trace)["iterations"]
    start = analysis["origin_ns"] + verdict["startup_ns"]
    end = start + steady * sum(part["time_ns"] for part in verdict["parts"])
    with connect(trace) as database:
        issued = database.execute(FIRST_ISSUE, {"start": start}).fetchone()[0] or start
    pauses = max(0, steady // loop["threads"] - 1) if loop["paced"] else 0
    return Loop(loop["thread"], issued, start, end, pauses)


def time_loop(run: TracedRun, loop: Loop, log: Log, logs: list[Log], others: list[Path]) -> None:
    for other_logs in filter(None, map(read_logs, others)):
        if found := compare(loop, log.calls, counterpart(log, logs, other_logs).calls):
            run.pairs.append((found.traced_ns, found.untraced_ns))
            run.marks |= found.marks


def judge(gapscope: Path, folder: Path) -> TracedRun:
    """Of several processes, the one that made most calls gives the slowdown."""
    run, logs, traces, analyses = TracedRun(), read_logs(folder), {}, {}
    for trace in sorted(folder.glob("trace/*.gapscope"), key=lambda path: path.stat().st_size):
        try:
            if (pid := examine(trace, run.lost)) is not None:
                traces[pid], analyses[pid] = trace, answer(gapscope, "report", trace)
        except (sqlite3.Error, subprocess.CalledProcessError):
            run.lost["unreadable traces"] += 1
    missing = {log.pid for log in logs} - traces.keys()
    run.lost["missing traces"] += len(missing) if traces or logs else 1
    busiest = max(logs, key=lambda log: len(log.calls), default=None)
    if busiest and busiest.pid in traces:
        analysis = analyses[busiest.pid]
        run.stated, run.has_loop = analysis["verdict"]["tracing_added"], analysis["has_main_loop"]
        if not (analysis["replay"] or {}).get("calibrated"):
            run.marks.add("not calibrated")
        if run.has_loop:
            loop = main_loop(gapscope, traces[busiest.pid], analysis)
            time_loop(run, loop, busiest, logs, finished(folder.parent, "untraced"))
    return run


def finished(program: Path, mode: str) -> list[Path]:
    return sorted(path.parent for path in program.glob(f"{mode}-*/run.json"))


def tally(statuses: list[str]) -> str:
    counts = Counter(statuses)
    return ", ".join(each + f" x{count}" * (len(statuses) > 1) for each, count in counts.items())


class Score:
    def __init__(self, program: Path, runs: list[TracedRun]) -> None:
        self.name = json.loads((program / "program.json").read_text())["name"]
        untraced, traced = (
            [json.loads((run / "run.json").read_text()) for run in finished(program, mode)]
            for mode in ("untraced", "traced")
        )
        self.untraced = [run["status"] for run in untraced]
        self.traced = [run["status"] for run in traced]
        self.lost = sum((run.lost for run in runs), Counter[str]())
        self.marks = {mark for run in runs for mark in run.marks}
        self.has_loop = any(run.has_loop for run in runs)
        timed = [run for run in runs if run.pairs]
        self.loop_is_timed = bool(timed)
        pairs = [run.pairs for run in timed]
        stated = [run.stated for run in timed or runs if run.stated is not None]
        if stated and untraced and not timed:
            pairs = [[(run["wall_s"], other["wall_s"]) for other in untraced] for run in traced]
            self.marks.add("wall time: " + ("loop not found" if self.has_loop else "no loop"))
        slowdowns = [[one / other - 1 for one, other in each] for each in pairs]
        self.spread = sorted(slowdown for each in slowdowns for slowdown in each)
        medians: list[float] = [statistics.median(each) for each in slowdowns]
        self.real = statistics.median(medians) if medians else None
        self.stated = statistics.median(stated) if stated else None
        self.loop_ns = statistics.median(run.pairs[0][1] for run in timed) if timed else None

    @property
    def ended_alike(self) -> bool:
        """With no untraced run to go by, a program must succeed."""
        statuses = {*(self.untraced or ["0"]), *self.traced}
        return len(statuses) == 1 and "timeout" not in statuses

    @property
    def passed(self) -> bool:
        return self.ended_alike and not self.lost

    @property
    def is_close(self) -> bool:
        if not self.loop_is_timed or self.real is None or self.stated is None:
            return False
        return abs(self.real - self.stated) <= CLOSE

    def cells(self) -> list[str]:
        faults = ["ENDED DIFFERENTLY"] * (not self.ended_alike) + ["LOST"] * bool(self.lost)
        faults += ["off"] * (self.has_loop and not self.is_close)
        return [
            self.name.replace("|", "\\|"),
            tally(self.untraced),
            tally(self.traced),
            ", ".join(f"{what}: {count}" for what, count in self.lost.items()) or "nothing",
            "" if self.real is None else f"{self.real:.0%}",
            f"{self.spread[0]:.0%} to {self.spread[-1]:.0%}" if len(self.spread) > 1 else "",
            "" if self.stated is None else f"{self.stated:.0%}",
            "" if self.loop_ns is None else f"{self.loop_ns / 1e6:.1f}",
            ", ".join(faults) or "ok",
            ", ".join(sorted(self.marks)),
        ]
