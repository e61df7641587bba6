"""Each rule fires at its line on the slow form, and not on the fixed form."""

import shutil

import pytest

from support import answers, jitter, pairs
from support.pairs import FORMS

ALL = pairs.load()
# Longer kernels change the size of the gain, which is the scoreboard's business.
NATIVE = [pair for pair in ALL.values() if not (pair.is_python or pair.name.endswith("-long"))]
PAIRS = [pair for pair in NATIVE if pair.rules and pair.sample != "jitter"]


def each(chosen):
    return pytest.mark.parametrize("pair", list(chosen), ids=lambda pair: pair.name)


@each(pair for pair in PAIRS if pair.gain)
def test_the_cause_comes_first(machine, pair):
    answers.assert_cause_comes_first(pair, machine.sample_report(pair, "slow"))


@each(pair for pair in PAIRS if pair.gain)
def test_the_fix_removes_it(machine, pair):
    answers.assert_cause_is_gone(pair, *(machine.sample_report(pair, form) for form in FORMS))


@each(pair for pair in PAIRS if not pair.gain)
def test_a_useless_fix_is_not_promised(machine, pair):
    answers.assert_no_false_promise(pair, machine.sample_report(pair, "slow"))


@each(PAIRS)
def test_idle_time_is_explained(machine, pair):
    answers.assert_idle_time_is_explained(machine.sample_report(pair, "slow"))


@pytest.mark.parametrize(
    "name, cause", [("host-work", "host-code"), ("staging-buffer", "cuda-call")]
)
def test_planted_time_gets_its_cause(machine, name, cause):
    run = machine.sample(ALL[name], "slow", "run")
    answers.assert_planted_time(cause, run.output, machine.report(run.trace))


@each(pair for pair in ALL.values() if pair.sample == "jitter")
def test_planted_spikes_get_their_causes(machine, pair):
    run = machine.sample(pair, "slow", "run")
    counted = jitter.outcomes(run.stdout, machine.report(run.trace))
    assert jitter.share_right(counted) >= 0.95, counted


def test_an_undisturbed_loop_gets_no_finding(machine):
    assert not answers.outline(machine.sample_report(ALL["jitter"], "fixed")["findings"])


@pytest.mark.skipif(not shutil.which("nsys"), reason="Nsight Systems is not on the PATH")
@each([ALL["temp-buffer"], ALL["launch-chain"]])
def test_nsight_systems_sees_the_same(machine, pair):
    export = machine.folder / f"{pair.name}-nsys.sqlite"
    profile = ["nsys", "profile", "-t", "cuda", "--export", "sqlite", "-o", export.with_suffix("")]
    run = machine.start(export.stem, [*profile, *pair.command(machine.samples, "slow")], "untraced")
    theirs, ours = machine.report(export), machine.sample_report(pair, "slow")
    answers.assert_counts(run.output, theirs)
    assert theirs["findings"][0]["rule"] == ours["findings"][0]["rule"]
