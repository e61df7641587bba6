"""A list of programs under `try --save`, and then in turn without and with the saved plan.

The second table does not rest on gapscope's checks: it compares the exit status and the lines that
all plain runs printed, timings apart. `own timer` is the speed-up by a time that the program
prints.
"""

import argparse
import shlex
from functools import partial

from bench.programs import UsageError, read_list
from bench.scoreboard import count, median, print_table
from bench.trial_outputs import harm, own_timing, shows_result, warnings
from bench.trial_reports import (
    CLOSE,
    Target,
    failure,
    kept,
    measured_cell,
    plan_speedup,
    predicted_cell,
    remark,
    saved,
    trials,
)
from bench.trial_runs import Job, Work
from support.pairs import Json

FEWEST_PROGRAMS = 40
SLOWER = 1 / 1.02
FASTER = 1.3
FEWEST_FASTER = 10


def collect(command: list[str], job: Job) -> Json:
    """It takes two plain runs to tell which lines vary."""
    job.directory = job.options.list.parent
    runs = job.options.runs
    turns = max(job.options.turns or runs, 2)
    return {"command": command, **job.try_and_apply(command, command, runs, turns)}


def jobs(options: argparse.Namespace) -> dict[str, Work]:
    if not options.list:
        raise UsageError("there is no list of programs. Name one with --list FILE.")
    listed = read_list(options.list)
    return {name: partial(collect, shlex.split(text)) for name, text in listed.items()}


class Row:
    def __init__(self, result: Json) -> None:
        self.name, self.attempt = result["name"], result["try"]
        self.plain, self.applied = result["plain"], result["apply"]
        self.works = all(run["status"] == "0" for run in self.plain)
        self.harm = failure(self.attempt) or harm(self.plain, self.applied)
        self.harm = self.harm or (None if self.applied else "try wrote no plan")
        self.speedup = plan_speedup(self.attempt)
        # An empty plan preloads nothing, so its times show only noise.
        self.own = own_timing(self.plain, self.applied) if saved(self.attempt) else None

    def trial_cells(self) -> list[list[str]]:
        return [
            [
                self.name,
                " + ".join(trial["experiments"]) + (", together" if trial["together"] else ""),
                predicted_cell(trial),
                measured_cell(trial),
                remark(trial["result"], trial.get("why")),
                "yes" if trial["saved"] else "",
            ]
            for trial in trials(self.attempt)
        ] or [[self.name, "none", "", "", "", ""]]

    def plan_cells(self) -> list[str]:
        if not self.works:
            verdict = "fails without gapscope"
        elif self.harm:
            verdict = f"**{self.harm}**"
        else:
            verdict = "same" if shows_result(self.plain) else "same, but it prints no result"
        return [
            self.name,
            ", ".join(kept(self.attempt)),
            f"{self.speedup:.2f}" if self.speedup else "",
            str(self.own or ""),
            remark(self.own.label[:50]) if self.own else "",
            remark(verdict, *warnings(self.applied)),
        ]


def prediction_errors(rows: list[Row]) -> list[float]:
    return [
        abs(trial["predicted"] / trial["measured"]["expected"] - 1)
        for row in rows
        for trial in trials(row.attempt)
        if trial["predicted"] and trial["measured"] and not trial["ceiling"]
    ]


def score(results: list[Json]) -> list[Target]:
    listed = list(map(Row, results))
    head = ["program", "experiment", "predicted", "measured", "results", "saved"]
    print_table(head, [cells for row in listed for cells in row.trial_cells()])
    print()
    head = ["program", "plan", "by try", "own timer", "its line", "under apply"]
    print_table(head, [row.plan_cells() for row in listed])

    rows = [row for row in listed if row.works]
    harmed = [bool(row.harm) for row in rows]
    shown = [shows_result(row.plain) for row in rows]
    planned = [row for row in rows if saved(row.attempt)]
    slower = [not row.speedup or row.speedup < SLOWER for row in planned]
    faster = [bool(row.speedup and row.speedup >= FASTER) and not row.harm for row in planned]
    timers = [row.own for row in planned if row.own]
    slow = [row.name for row in planned if row.own and row.own.highest < SLOWER]
    own_faster = [row.own.speedup >= FASTER and not row.harm for row in planned if row.own]
    errors = prediction_errors(rows)
    return [
        ("programs that work (40 or more)", str(len(rows)), len(rows) >= FEWEST_PROGRAMS),
        ("hang, crash or change their output (none)", count(harmed), not any(harmed)),
        ("print a result to compare", count(shown), None),
        ("plans over 2% slower, by try (none)", count(slower), not any(slower)),
        ("over 2% slower in every run, by own timer (none)", ", ".join(slow) or "none", not slow),
        ("the same by the median", count([timer.speedup < SLOWER for timer in timers]), None),
        ("plans 1.3 times faster, by try (ten)", count(faster), sum(faster) >= FEWEST_FASTER),
        ("the same by own timer (ten)", count(own_faster), sum(own_faster) >= FEWEST_FASTER),
        ("predictions within 15%", count([error <= CLOSE for error in errors]), None),
        ("their median error", median(errors), None),
    ]
