"""Python samples without and with a plan from `try --save`, by their own timer and checksum.

Lanes overlap only their imports: the samples take turns on the GPU. The plan always comes from the
slow form, so that the form which captures a graph itself runs under a plan that holds launches.
"""

import argparse
import os
from dataclasses import dataclass
from functools import partial

from bench.scoreboard import count, print_table
from bench.trial_outputs import same_checksum, sample_timing, warnings
from bench.trial_reports import Target, failure, kept, plan_speedup, remark
from bench.trial_runs import Job, Work
from support import pairs
from support.pairs import Json

TIMED = "inference"
FASTER = 1.25


@dataclass
class Workload:
    pair: str
    form: str = "slow"
    args: str = ""


WORKLOADS = {
    TIMED: Workload("torch-inference"),
    "own-graph": Workload("torch-inference", "fixed"),
    "cupy": Workload("cupy-solver", args="steps=200"),
    "jax": Workload("jax-step"),
}


def collect(workload: Workload, job: Job) -> Json:
    pair = pairs.load()[workload.pair]

    def command(form: str) -> list[str]:
        return job.sample(pair, form, *workload.args.split())

    job.timeout *= 6
    runs = job.options.runs if job.name == TIMED else 1
    turns = (job.options.turns or runs) if job.name == TIMED else 1
    return job.try_and_apply(command("slow"), command(workload.form), runs, turns)


def jobs(options: argparse.Namespace) -> dict[str, Work]:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return {name: partial(collect, workload) for name, workload in WORKLOADS.items()}


def score(results: list[Json]) -> list[Target]:
    rows, alike = [], []
    targets: list[Target] = []
    for result in results:
        attempt, plain, applied = result["try"], result["plain"], result["apply"]
        timing, tried = sample_timing(plain, applied), plan_speedup(attempt)
        alike.append(same_checksum(plain, applied))
        statuses = [f"a run ends with {r['status']}" for r in plain + applied if r["status"] != "0"]
        rows.append(
            [
                result["name"],
                ", ".join(kept(attempt)) or "empty",
                f"{tried:.2f}" if tried else "",
                str(timing or ""),
                "same" if alike[-1] else "**not the same**",
                remark(failure(attempt), *statuses[:1], *warnings(applied)),
            ]
        )
        if result["name"] == TIMED:
            holds = timing is not None and timing.speedup >= FASTER
            targets.append(("eager inference (1.25 times faster)", str(timing or "none"), holds))
    print_table(["workload", "plan", "by try", "own timer", "checksum", ""], rows)
    return [*targets, ("the same checksum under apply (all)", count(alike), all(alike))]
