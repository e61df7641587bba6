"""The answer is about the program: not its names, the machine's speed or how long it ran."""

import json
from functools import cache

import pytest

from traces.invariance import HALVED, WHOLE, Run, differences
from traces.recordings import OUTPUTS

every_recording = pytest.mark.parametrize("name", OUTPUTS)


@pytest.fixture(scope="module")
def run_of(recording, gapscope):
    def report_on(*arguments):
        return json.loads(gapscope("report", "--format", "json", *arguments).stdout)

    @cache
    def make(name):
        kept = recording(*name.split("."))
        options = kept.pair.report_options if kept.pair else []
        return Run(name, sorted(kept.folder.glob("*.gapscope")), options, report_on)

    return make


@pytest.fixture
def folder(tmp_path):
    """Emptied afterwards, as all the copies together are large."""
    yield tmp_path
    for copy in tmp_path.glob("*.gapscope"):
        copy.unlink()


@every_recording
@pytest.mark.parametrize("change", WHOLE)
def test_the_same_run_gets_the_same_answer(run_of, folder, name, change):
    run = run_of(name)
    report = run.report_on(*run.arguments(change, folder))
    assert report["counts"] == run.report["counts"]
    assert not differences(run.report, report, halved=False)


@every_recording
@pytest.mark.parametrize("change", HALVED)
def test_half_of_the_loop_gets_the_same_answer(run_of, folder, name, change):
    run = run_of(name)
    if not run.can_be_halved:
        pytest.skip("no loop whose half is a loop")
    report = run.report_on(*run.arguments(change, folder))
    assert report["counts"]["calls"] < run.report["counts"]["calls"]
    assert not differences(run.report, report, halved=True)
