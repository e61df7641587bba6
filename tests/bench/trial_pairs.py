"""The gain that `try` measures on a pair's slow form, beside the fixed form's.

`apply` is the sample's own timer in one run under all that gained, proven or not. A graph's `share`
is its speed-up over that of the fixed form; (tried - 1) / (fixed - 1) follows it.
"""

import argparse
import math
from functools import partial

from bench.scoreboard import GAIN, count, median, print_table
from bench.trial_outputs import same_checksum, sample_timing
from bench.trial_reports import (
    CLOSE,
    Target,
    failure,
    measured_cell,
    predicted_cell,
    remark,
    trials,
)
from bench.trial_runs import Job, Work
from support import pairs
from support.pairs import FORMS, Json, Pair

REPEAT = 3
GRAPH_SHARE = 0.85


def collect(pair: Pair, job: Job) -> Json:
    runs = job.options.runs
    job.timeout *= 6 if pair.is_python else 1
    repeat = f"repeat={1 if pair.fresh else REPEAT}"
    timed = job.in_turn(
        {form: job.sample(pair, form, repeat) for form in FORMS},
        max(runs, REPEAT) if pair.fresh else runs,
    )
    flags = ["--only", str(pair.trial), "--save-unproven", str(job.plan()), *pair.report_options]
    attempt = job.attempt(job.sample(pair, "slow"), *flags)
    command = job.applied(job.sample(pair, "slow", repeat))
    return {**timed, "try": attempt, "apply": [job.run(command)] if job.plan().exists() else []}


def jobs(options: argparse.Namespace) -> dict[str, Work]:
    """The slowest come first, so that lanes end together."""
    chosen = [pair for pair in pairs.load().values() if pair.scored and pair.trial]
    chosen.sort(key=lambda pair: not pair.is_python)
    return {pair.name: partial(collect, pair) for pair in chosen}


class Row:
    def __init__(self, pair: Pair, result: Json) -> None:
        self.pair, self.result = pair, result
        timing = sample_timing(result["slow"], result["fixed"])
        self.fixed = timing.speedup if timing else math.nan
        alone = [trial for trial in trials(result["try"]) if not trial["together"]]
        # Of two forms of a fix, the later drops the wait as the fixed form does.
        self.trial = next(filter(pair.is_at_marker, reversed(alone)), alone[0] if alone else None)

    @property
    def tried(self) -> float:
        """To change nothing is to find no gain. A trial that went wrong has no figure."""
        if not self.trial or (self.trial["result"] == "same" and not self.trial["measured"]):
            return math.nan if failure(self.result["try"]) or self.fixed >= GAIN else 1
        sound = self.trial["measured"] and self.trial["result"] in ("same", "unchecked")
        return self.trial["measured"]["expected"] if sound else math.nan

    @property
    def error(self) -> float:
        error = self.tried / self.fixed - 1
        return math.inf if math.isnan(error) else error

    @property
    def is_launch_bound(self) -> bool:
        return self.pair.trial == "graph" and self.pair.gain

    @property
    def share(self) -> float:
        return self.tried / self.fixed if self.fixed > 1 else math.nan

    @property
    def is_unharmed(self) -> bool:
        return same_checksum(self.result["slow"], self.result["apply"])

    def share_cell(self) -> str:
        if not self.is_launch_bound or math.isnan(self.share):
            return ""
        return f"{self.share:.0%} ({(self.tried - 1) / (self.fixed - 1):.0%})"

    def cells(self) -> list[str]:
        applied = sample_timing(self.result["slow"], self.result["apply"])
        trial = self.trial
        return [
            self.pair.name,
            str(self.pair.trial),
            predicted_cell(trial) if trial else "",
            f"{self.fixed:.2f}",
            measured_cell(trial) if trial else "not tried",
            "**miss**" if math.isinf(self.error) else f"{self.error:+.1%}",
            self.share_cell(),
            f"{applied.speedup:.2f}" if applied else "",
            trial["result"] if trial else "",
            remark(
                "**the sample failed**" if math.isnan(self.fixed) else None,
                failure(self.result["try"]),
                trial.get("why") if trial else None,
                None if self.is_unharmed else "**not the same checksum under apply**",
            ),
        ]


def score(results: list[Json]) -> list[Target]:
    manifest = pairs.load()
    rows = [Row(manifest[result["name"]], result) for result in results]
    head = ["pair", "experiment", "predicted", "fixed", "tried", "error", "share", "apply"]
    print_table([*head, "results", ""], [row.cells() for row in rows])
    errors = [abs(row.error) for row in rows]
    close = [error <= CLOSE for error in errors]
    shares = [row.share >= GRAPH_SHARE for row in rows if row.is_launch_bound]
    unharmed = [row.is_unharmed for row in rows]
    return [
        ("within 15% of the fixed form (nine in ten)", count(close), sum(close) >= 0.9 * len(rows)),
        ("median error", median(errors), None),
        ("graph: 85% of the gain by hand (all)", count(shares), all(shares) if shares else None),
        ("the same checksum under apply (all)", count(unharmed), all(unharmed)),
    ]
