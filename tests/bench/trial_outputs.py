"""Reads what programs print: whether their results changed, and how long they say they took."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

from support.pairs import Json, parse_output

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
UNIT = r"(?:[mun]?s|[mu]?secs?|seconds)\b"
DURATION = re.compile(rf"({NUMBER}) *\(? *{UNIT}|\({UNIT}\) *:? *({NUMBER})")
TIMING = re.compile(
    rf"{DURATION.pattern}|time|elapsed|/s\b|flops|throughput|speedup|performance|per [mun]?s\b"
    r"|\d\d:\d\d:\d\d",
    re.IGNORECASE,
)
RESULT = re.compile(r"pass|fail|success|checksum|result|error|rmse|energy|cost", re.IGNORECASE)
OFF_THE_LOOP = re.compile(r"host|cpu|offload|wall|total time|video|entire", re.IGNORECASE)
OWN_PREFIX = "gapscope:"
COARSEST = 0.02  # of a printed time: its last digit must be worth no more


def shape(line: str) -> str:
    return " ".join(re.sub(NUMBER, " # ", line).split())


def printed(run: Json) -> list[str]:
    lines = run["stdout"] + run["stderr"]
    return [line for line in lines if line.strip() and not line.startswith(OWN_PREFIX)]


def warnings(runs: Sequence[Json]) -> list[str]:
    said = [line for run in runs for line in run["stderr"] if line.startswith(OWN_PREFIX)]
    return list(dict.fromkeys(said))


def steady_lines(plain: Sequence[Json]) -> Counter[str]:
    """Those that all runs printed. Of a line with timings, only the words count."""
    counts = [
        Counter(shape(line) if TIMING.search(line) else line for line in printed(run))
        for run in plain
    ]
    return reduce(and_, counts)


def shows_result(plain: Sequence[Json]) -> bool:
    """Otherwise the output could stay the same when the results do not."""
    return any(map(RESULT.search, steady_lines(plain)))


def harm(plain: Sequence[Json], applied: Sequence[Json]) -> str | None:
    """How a run under a plan differs from the plain runs, if one does."""
    steady = steady_lines(plain)
    shapes = reduce(or_, (Counter(map(shape, printed(run))) for run in plain))
    for run in applied:
        if run["status"] == "timeout":
            return "hangs"
        if run["status"] not in {each["status"] for each in plain}:
            return f"exits with {run['status']}"
        if lost := steady - steady_lines([run]):
            return f"does not print `{next(iter(lost)).strip()}`"
        if new := Counter(map(shape, printed(run))) - shapes:
            return f"also prints `{next(iter(new))}`"
    return None


def durations(run: Json) -> dict[str, float]:
    """The first time on each line, or NaN if it is too coarse. Lines of one shape are added up."""
    sums: dict[str, float] = defaultdict(float)
    for line in printed(run):
        if found := DURATION.search(line):
            text = found[1] or found[2]
            digits = re.sub(r"\D", "", text.lower().partition("e")[0])
            sums[shape(line)] += float(text) if int(digits) * COARSEST >= 1 else math.nan
    return sums


@dataclass
class Timing:
    """One of a program's own timers, in each run without and with a change."""

    label: str
    before: list[float]
    after: list[float]

    @property
    def speedup(self) -> float:
        return statistics.median(self.before) / statistics.median(self.after)

    @property
    def highest(self) -> float:
        return max(self.before) / min(self.after)

    def __str__(self) -> str:
        lowest = min(self.before) / max(self.after)
        return f"{self.speedup:.2f} ({lowest:.2f} to {self.highest:.2f})"


def own_timing(plain: Sequence[Json], applied: Sequence[Json]) -> Timing | None:
    """The timer is chosen by its words alone: the kernels' if there is one, the host's last."""
    before, after = list(map(durations, plain)), list(map(durations, applied))
    labels = [label for label in before[0] if all(label in run for run in before + after)]
    if not labels or not after:
        return None
    label = min(labels, key=lambda s: ("kernel" not in s.lower(), bool(OFF_THE_LOOP.search(s))))
    if any(math.isnan(run[label]) for run in before + after):
        return None
    return Timing(label, [run[label] for run in before], [run[label] for run in after])


def sample_values(runs: Sequence[Json], key: str) -> list[str]:
    """From one of our samples. Empty if any run failed or left it out."""
    outputs = [parse_output("\n".join(run["stdout"])) for run in runs]
    whole = all(run["status"] == "0" for run in runs) and all(key in each for each in outputs)
    return [each[key] for each in outputs] if whole else []


def sample_timing(before: Sequence[Json], after: Sequence[Json]) -> Timing | None:
    times = [list(map(float, sample_values(runs, "time_ns"))) for runs in (before, after)]
    return Timing("time_ns", *times) if all(times) else None


def same_checksum(before: Sequence[Json], after: Sequence[Json]) -> bool:
    sums = [sample_values(runs, "checksum") for runs in (before, after)]
    return all(sums) and len({*sums[0], *sums[1]}) == 1
