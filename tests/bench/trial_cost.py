"""What `apply` adds to a launch; and under `graph`, how long work is held and how memory grows.

The GPU's free memory is that of the whole device, so nothing else may run on it meanwhile.
"""

import argparse
import math
import statistics
from functools import partial

from bench.overhead import MEGABYTE
from bench.scoreboard import print_table
from bench.trial_outputs import sample_values, warnings
from bench.trial_reports import Target, failure, kept, remark
from bench.trial_runs import Command, Job, Work
from support.pairs import Json

MOST_ADDED_US = 0.1
MOST_GROWTH_MB = 2
MOST_HELD_US = 200
SPINS = 1000
TIMED_LAUNCHES = 30_000
TURNS = 7
SOAKS = {"short": 1_000_000, "long": 10_000_000}

# By plan: the experiment that `try` may use, the program's arguments, and what it should keep.
PLANS = {
    "empty": ("pin", ["0", "5000"], []),
    "reuse": ("reuse", ["200", "0"], ["reuse"]),
    "graph": ("graph", ["0", "20000"], ["graph"]),
}


def make_plan(job: Job, name: str) -> Json:
    experiment, arguments, _ = PLANS[name]
    command = [job.options.launches, *arguments]
    return job.attempt(command, "--only", experiment, "--save", job.plan(name))


def time_launches(plans: list[str], job: Job) -> Json:
    attempts = {name: make_plan(job, name) for name in plans}
    command = [job.options.launches, "5", str(TIMED_LAUNCHES)]
    commands: dict[str, Command] = {name: job.applied(command, name) for name in plans}
    runs = job.in_turn({"plain": command, **commands}, job.options.turns or TURNS)
    return {"try": attempts, "runs": runs}


def soak(job: Job) -> Json:
    attempts = {"graph": make_plan(job, "graph")}
    job.timeout *= 6
    commands = {
        name: job.applied([job.options.launches, "0", str(launches)], "graph")
        for name, launches in SOAKS.items()
    }
    spinning = [job.options.launches, "0", "500", str(SPINS)]
    spins = job.in_turn({"plain": spinning, "graph": job.applied(spinning, "graph")}, 3)
    return {"try": attempts, "launches": SOAKS, "runs": job.in_turn(commands, 1), "spins": spins}


def jobs(options: argparse.Namespace) -> dict[str, Work]:
    return {"launch": partial(time_launches, ["empty", "reuse"]), "memory": soak}


def figure(runs: list[Json], key: str) -> float:
    return statistics.median(list(map(float, sample_values(runs, key))) or [math.nan])


def folded(launches: int) -> int:
    """The checksum that trial_launches.cu must print."""
    total = 0
    for serial in range(launches):
        total = (total * 31 + serial) & 0xFFFFFFFF
    return total


def plan_targets(result: Json) -> list[Target]:
    """The figures mean nothing under another plan."""
    targets: list[Target] = []
    for name, attempt in result["try"].items():
        said = remark(failure(attempt)) or ", ".join(kept(attempt)) or "nothing"
        holds = not failure(attempt) and kept(attempt) == PLANS[name][2]
        targets.append((f"the {name} plan keeps", said, holds))
    return targets


def score_launch(result: Json) -> list[Target]:
    runs = result["runs"]
    times = {name: figure(runs[name], "launch_us") for name in runs}
    each = {name: " ".join(sorted(sample_values(runs[name], "launch_us"))) for name in runs}
    rows = [[n, f"{times[n]:.2f}", each[n], remark(*warnings(runs[n]))] for n in runs]
    print_table(["plan", "a launch, us", "each run", ""], rows)
    empty, reuse = (times[name] - times["plain"] for name in ("empty", "reuse"))
    return [
        ("added by an empty plan, us (0.1 at most)", f"{empty:+.3f}", empty <= MOST_ADDED_US),
        ("added by a plan with reuse, us", f"{reuse:+.3f}", None),
    ]


def score_memory(result: Json) -> list[Target]:
    runs, launches = result["runs"], result["launches"]
    host = {name: figure(runs[name], "peak_host_bytes") / MEGABYTE for name in runs}
    free = {name: figure(runs[name], "free_gpu_bytes") / MEGABYTE for name in runs}
    rows = [
        [f"{launches[name]:,}", f"{figure(runs[name], 'launch_us'):.2f}"]
        + [f"{host[name]:,.1f}", f"{free[name]:,.1f}", remark(*warnings(runs[name]))]
        for name in runs
    ]
    print_table(["launches", "a launch, us", "peak RSS, MB", "free on the GPU, MB", ""], rows)
    growth = {"host": host["long"] - host["short"], "GPU": free["short"] - free["long"]}
    right = all(figure(runs[name], "checksum") == folded(launches[name]) for name in runs)
    quiet = not any(map(warnings, runs.values()))
    targets: list[Target] = [
        (f"growth of {side} memory, MB (2 at most)", f"{size:+.1f}", size <= MOST_GROWTH_MB)
        for side, size in growth.items()
    ]
    spins = result["spins"]
    for label, key in (("the median", "answer_us"), ("99 in 100", "late_answer_us")):
        held = figure(spins["graph"], key) - figure(spins["plain"], "answer_us")
        name = f"a spinning host's answer is later by, us: {label} (200 at most)"
        targets.append((name, f"{held:.0f}", held <= MOST_HELD_US))
    return targets + [
        ("every launch ran, in order", "yes" if right else "no", right),
        ("apply kept to the plan", "yes" if quiet else "no", quiet),
    ]


def score(results: list[Json]) -> list[Target]:
    targets = []
    for number, result in enumerate(results):
        print("\n" * bool(number), end="")
        scorer = score_launch if result["name"] == "launch" else score_memory
        targets += plan_targets(result) + scorer(result)
    return targets
