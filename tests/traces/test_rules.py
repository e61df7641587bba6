"""What holds for every recording of a sample, and for every pair."""

import json

import pytest

from support import answers, jitter
from traces.recordings import OUTPUTS, kept

every_recording = pytest.mark.parametrize("name, form", [key.split(".") for key in OUTPUTS])
WITH_RULES = [pair for pair in kept("slow") if pair.rules and pair.sample != "jitter"]


def each(chosen):
    return pytest.mark.parametrize("name", [pair.name for pair in chosen])


@every_recording
def test_counts_are_those_issued(recording, name, form):
    run = recording(name, form)
    answers.assert_counts(run.output, run.whole_report)


@every_recording
def test_idle_time_is_explained(recording, name, form):
    answers.assert_idle_time_is_explained(recording(name, form).report)


@every_recording
def test_the_unedited_replay_reproduces_the_trace(recording, name, form):
    answers.assert_replay_reproduces(recording(name, form).report)


@each(pair for pair in WITH_RULES if pair.gain)
def test_the_cause_comes_first(recording, name):
    run = recording(name)
    answers.assert_cause_comes_first(run.pair, run.report)


@each(pair for pair in kept("fixed") if pair in WITH_RULES and pair.gain)
def test_the_fix_removes_it(recording, name):
    run = recording(name, "fixed")
    answers.assert_cause_is_gone(run.pair, recording(name).report, run.report)


@each(pair for pair in WITH_RULES if not pair.gain)
def test_a_useless_fix_is_not_promised(recording, name):
    run = recording(name)
    answers.assert_no_false_promise(run.pair, run.report)


@pytest.mark.parametrize(
    "name, cause", [("host-work", "host-code"), ("staging-buffer", "cuda-call")]
)
def test_planted_time_gets_its_cause(recording, name, cause):
    run = recording(name)
    answers.assert_planted_time(cause, run.output, run.report)


@each(pair for pair in kept("slow") if pair.sample == "jitter")
def test_planted_spikes_get_their_causes(recording, name):
    run = recording(name)
    counted = jitter.outcomes(run.printed, run.report)
    assert jitter.share_right(counted) >= 0.95, counted


def test_an_undisturbed_loop_gets_no_finding(recording):
    assert not answers.outline(recording("jitter", "fixed").report["findings"])


def test_a_paced_loop_is_judged_by_its_latency(recording):
    report = recording("audio-filter").report
    assert report["verdict"]["kind"] == "paced"
    assert report["loops"][0]["p50_ns"] < 1_000_000
    assert report["devices"][0]["idle_by_cause"]["pacing"] > 0.9 * report["devices"][0]["idle_ns"]


def test_a_plan_in_each_step_is_one_finding(recording):
    run = recording("fft-plan")
    calls = [one["call"] for one in run.report["findings"] if run.pair.names_cause(one)]
    assert calls == ["cufftPlan1d"]


def test_a_wait_for_another_thread_names_both(recording):
    why = recording("thread-free").report["findings"][0]["why"]
    assert why.count("thread ") >= 2, why


def test_the_slow_rank_is_named_from_the_others_waiting(recording):
    first = recording("mpi").report["findings"][0]
    assert (first["rule"], first["ranks"]) == ("straggler", [2])
    assert all(one["rule"] != "straggler" for one in recording("mpi", "fixed").report["findings"])


def test_a_short_window_of_a_paced_loop_is_paced(recording, gapscope):
    window = "--from", "330ms", "--to", "400ms"
    done = gapscope("report", "--format", "json", *window, recording("jitter").folder)
    report = json.loads(done.stdout)
    assert report["verdict"]["kind"] == "paced"
    assert not answers.promises(report)


def test_a_rank_that_is_slow_from_gpu_work_is_bound_by_the_gpu(recording):
    report = recording("mpi").report
    assert report["verdict"]["idle_share"] < 0.05
    assert report["verdict"]["kind"] == "gpu-bound"
