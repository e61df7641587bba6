"""The trial benchmark's verdicts, and how it copes with runs that go wrong."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bench import trial_pairs
from bench.trial_outputs import harm, own_timing, shows_result
from support import pairs

TESTS = Path(__file__).resolve().parents[1]


def ran(*lines, status="0", stderr=()):
    return {"status": status, "stdout": list(lines), "stderr": list(stderr)}


def solver(time="1.50", verdict="PASS", total="Checksum: 7", seed=1, more=(), **rest):
    return ran(f"seed {seed}", f"verify: {verdict} time: {time} (s)", total, *more, **rest)


@pytest.mark.parametrize(
    "applied, expected",
    [
        (solver(time="0.5", seed=3), None),
        (solver(stderr=["gapscope: memory is short"]), None),
        (solver(status="timeout"), "hangs"),
        (solver(status="139"), "exits with 139"),
        (solver(total="Checksum: 8"), "does not print `Checksum: 7`"),
        (solver(verdict="FAIL"), "does not print `verify: PASS time: # (s)`"),
        (solver(more=["Mismatch at 4"]), "also prints `Mismatch at #`"),
    ],
)
def test_only_steady_output_must_stay(applied, expected):
    assert harm([solver(), solver(seed=2)], [solver(), applied]) == expected


def test_a_result_that_varies_anyway_is_not_counted_as_checked():
    assert shows_result([ran("Result=1"), ran("Result=1")])
    assert not shows_result([ran("Result=1"), ran("Result=2")])


@pytest.mark.parametrize(
    "text, speedup",
    [
        ("Host time: 500 ms\nTotal kernel execution time {:.3f} (ms)", 2),
        ("Total time (s): 0.500\nSolve time (s): {:.3f}", 2),
        ("iters = 100, t = {:8.3f} usec/iter", 2),
        ("Host time: 500 ms\nTotal kernel time {:.0f} secs", None),
        ("PASS", None),
    ],
)
def test_a_programs_own_timer(text, speedup):
    timing = own_timing(*([ran(*text.format(time).split("\n"))] for time in (4, 2)))
    assert (timing and timing.speedup) == speedup


def trial(speedup, **changes):
    measured = {"low": speedup, "expected": speedup, "high": speedup}
    flags = {"together": False, "ceiling": False, "saved": True, "result": "same"}
    return {"experiments": ["graph"], "predicted": 3, "measured": measured, **flags, **changes}


@pytest.mark.parametrize(
    "fixed_ns, trials, error, share",
    [
        (100, [trial(9, together=True), trial(2.7)], -0.1, 0.9),
        (100, [trial(3, result="differs")], math.inf, math.nan),
        (280, [], math.inf, math.nan),
        (300, [], 0, math.nan),
    ],
)
def test_a_pair_misses_unless_a_sound_trial_finds_its_gain(fixed_ns, trials, error, share):
    result = {"slow": [ran("time_ns: 300")], "fixed": [ran(f"time_ns: {fixed_ns}")]}
    result["try"] = ran() | {"report": {"trials": trials}}
    row = trial_pairs.Row(pairs.load()["launch-chain"], result)
    assert (row.error, row.share) == pytest.approx((error, share), nan_ok=True)


STAND_IN = """#!/bin/sh
if [ "$1" = apply ]; then shift 3; APPLIED=1 exec "$@"; fi
while [ "$1" != -- ]; do
    case $1 in --save) : >"$2";; --report) cp report.json "$2";; esac
    shift
done
"""


@pytest.fixture
def bench(tmp_path):
    (tmp_path / "gapscope").write_text(STAND_IN)
    (tmp_path / "gapscope").chmod(0o755)
    (tmp_path / "report.json").write_text(json.dumps({"trials": [trial(2)]}))

    def collect_and_score(programs, *flags):
        (tmp_path / "list").write_text("".join(f"{n}: sh -c '{c}'\n" for n, c in programs.items()))
        collect = ["collect", "programs", ".", "--gapscope", "./gapscope", "--list", "list", *flags]
        for words in (collect, ["score", "."]):
            done = subprocess.run(
                [sys.executable, "-m", "bench.trial", *words],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": str(TESTS)},
                capture_output=True,
                text=True,
                timeout=30,
            )
            assert "Traceback" not in done.stderr
        return done.stdout

    return collect_and_score


def test_it_goes_on_after_a_hang_and_a_failure(bench):
    programs = {"stuck": "sleep ${APPLIED:+6}0", "broken": "exit 3", "wrong": "echo sum $APPLIED"}
    printed = bench(programs | {"sound": "echo PASS"}, "--timeout", "1")
    for verdict in ("**hangs**", "fails without gapscope", "**does not print `sum`**", "| same |"):
        assert verdict in printed
    assert "change their output (none) | 2 of 3 | **MISSED**" in printed
    assert "faster, by try (ten) | 1 of 3 |" in printed


def test_the_end_of_the_budget_is_no_hang_and_undoes_no_result(bench):
    bench({"early": "true"})
    printed = bench({"slow": "sleep 60", "early": "true"}, "--budget", "1")
    assert "| unfinished | slow (out of time) |" in printed
    assert "change their output (none) | 0 of 1 |" in printed
