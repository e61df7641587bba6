"""Recording sees all that a sample issued, and changes nothing that it prints."""

import pytest

from support import answers, pairs
from support.pairs import FORMS

# The first pair of each program.
PAIRS = list({p.sample: p for p in reversed(pairs.load().values()) if not p.is_python}.values())
each_sample = pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair.sample)


@pytest.fixture(scope="module", autouse=True)
def in_parallel(machine):
    jobs = [(pair, "slow", "untraced") for pair in PAIRS]
    machine.samples_at_once(jobs + [(pair, form, "preload") for pair in PAIRS for form in FORMS], 6)


@each_sample
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("how", ["preload", "run"])
def test_counts_are_those_issued(machine, pair, form, how):
    run = machine.sample(pair, form, how)
    answers.assert_counts(run.output, machine.report(run.trace))


@each_sample
@pytest.mark.parametrize("how", ["preload", "run"])
def test_output_is_unchanged(machine, pair, how):
    untraced = machine.sample(pair, "slow", "untraced")
    assert machine.sample(pair, "slow", how).results == untraced.results


@each_sample
def test_both_forms_compute_the_same(machine, pair):
    slow, fixed = (machine.sample(pair, form, "preload").output for form in FORMS)
    assert slow["checksum"] == fixed["checksum"]


@pytest.mark.parametrize("how", ["untraced", "preload", "run"])
def test_a_failing_status_is_unchanged(machine, how):
    program = [machine.samples / "step-sync", "slow", "steps=10", "unheard-of=1"]
    assert machine.start("failing", program, how).status == 2
