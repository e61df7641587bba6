"""Python frameworks and MPI. A sample whose packages are absent is skipped."""

import importlib.util
import re
import shutil
import sys
from pathlib import Path

import pytest

from support import answers, pairs
from support.pairs import FORMS, SAMPLES


def has_packages(script):
    imported = re.findall(r"^(?:import|from) (\w+)", script.read_text(), re.MULTILINE)
    return all(
        script.with_name(f"{name}.py").exists() or importlib.util.find_spec(name)
        for name in imported
    )


PAIRS = [pair for pair in pairs.load().values() if pair.is_python and has_packages(pair.source)]
each_pair = pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair.name)


@pytest.fixture(scope="module")
def ran(machine):
    """The untraced runs come first, and fill the frameworks' caches of compiled kernels."""

    def in_turn(command):
        wrapper = Path(__file__).with_name("take_turn.py")
        return [command[0], wrapper, machine.folder / "turn", *command[1:]]

    machine.samples_at_once([(pair, "slow", "untraced") for pair in PAIRS], 9)
    machine.samples_at_once([(pair, form, "run", in_turn) for pair in PAIRS for form in FORMS], 5)
    return machine


@each_pair
def test_results_are_unchanged_and_nothing_is_lost(ran, pair):
    run = ran.sample(pair, "slow", "run")
    assert run.results == ran.sample(pair, "slow", "untraced").results
    answers.assert_counts(run.output, ran.report(run.trace))


@each_pair
def test_the_stall_comes_first_at_its_python_line(ran, pair):
    answers.assert_cause_comes_first(pair, ran.sample_report(pair, "slow"))


@each_pair
def test_the_fix_removes_it(ran, pair):
    answers.assert_cause_is_gone(pair, *(ran.sample_report(pair, form) for form in FORMS))


MPI_SAMPLE = SAMPLES / "python/mpi_ranks.py"


@pytest.mark.skipif(
    not (shutil.which("mpirun") and has_packages(MPI_SAMPLE)), reason="needs MPI and CuPy"
)
@pytest.mark.parametrize("form, stragglers", [("slow", [2]), ("fixed", [])])
def test_the_slow_rank_is_named(machine, form, stragglers):
    open_mpi = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }
    program = ["mpirun", "-n", "4", sys.executable, MPI_SAMPLE, form]
    run = machine.start(f"mpi.{form}", program, "record", open_mpi)
    assert run.status == 0, run.stderr
    report = machine.report(run.trace)
    assert sorted(process["rank"] for process in report["processes"]) == [0, 1, 2, 3]
    found = [one for one in report["findings"] if one["rule"] == "straggler"]
    assert [rank for one in found for rank in one["ranks"]] == stragglers
