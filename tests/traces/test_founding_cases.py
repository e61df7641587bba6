"""The right answer to each of the problems that gapscope was made for."""

import re

import pytest

from support import answers


def by_rule(findings, rule):
    return [finding for finding in findings if finding["rule"] == rule]


def rules_of(report):
    return {rule for one in report["findings"] for rule in (one["rule"], *one["also"])}


def streams_verdict(report):
    """Why more streams will not help."""
    assert "no-overlap" not in rules_of(report)
    return " ".join(one["why"] for one in by_rule(report["no_gain"], "no-overlap"))


def test_tiny_kernels_need_a_graph_and_the_copy_is_innocent(recording):
    report = recording("tiny-kernels").report
    first = report["findings"][0]
    assert report["verdict"]["kind"] == "host-bound"
    assert first["rule"] == "launch-bound" and "graph" in first["fix"]
    assert not rules_of(report) & {"hidden-sync", "pageable-copy"}


def test_stream_overlap_is_limited_by_a_full_gpu(recording):
    why = streams_verdict(recording("stream-overlap").report)
    assert re.search(r"619 blocks.* 528 .*\b4 .*registers", why), why


def test_stream_overlap_with_small_grids_gains_from_streams(recording):
    run = recording("stream-overlap-small")
    first = run.report["findings"][0]
    assert first["rule"] == "no-overlap"
    assert first["speedup"]["expected"] == pytest.approx(run.measured_speedup, rel=0.15)


def test_oscillating_loop_fills_the_queue(recording):
    run = recording("oscillating-loop")
    answers.assert_cause_comes_first(run.pair, run.report)
    first = run.report["findings"][0]
    assert first["speedup"] is None
    assert "events" in first["fix"] and "in flight" in first["fix"]
    assert run.report["loops"][0]["gpu_time_ns"] == pytest.approx(run.untraced_ns["slow"], rel=0.05)
    assert "queue-full" not in rules_of(recording("oscillating-loop", "fixed").report)


def test_fft_streams_has_three_causes_told_apart(recording):
    unbound, pageable, full = (
        recording(f"fft-streams-{cause}").report for cause in ("unbound", "pageable", "full")
    )
    assert "cufftSetStream" in unbound["findings"][0]["fix"]
    assert pageable["findings"][0]["rule"] == "pageable-copy"
    assert "fills all 132 SMs" in streams_verdict(full)
    assert "pageable-copy" not in rules_of(unbound) | rules_of(full)
    assert not any("cufftSetStream" in one["fix"] for one in pageable["findings"])


def test_cold_start_is_first_use(recording):
    run = recording("cold-start")
    first = run.report["findings"][0]
    assert first["rule"] == "first-use" and "warm up" in first["fix"]
    whole = " ".join(one["why"] for one in by_rule(run.whole_report["findings"], "first-use"))
    assert all(part in whole for part in ("context", "load", "compil")), whole
    assert "first-use" not in rules_of(recording("cold-start", "fixed").report)


def test_small_matrices_need_one_launch_and_not_streams(recording):
    report = recording("small-matrices").report
    first = report["findings"][0]
    assert first["rule"] == "launch-bound" and "one launch" in first["fix"]
    assert not by_rule(answers.promises(report), "no-overlap")


def test_fan_out_gains_little_from_either_fix(recording):
    run = recording("fan-out-early")
    assert not answers.promises(run.report)
    assert {"no-overlap", "repeated-setup"} <= {one["rule"] for one in run.report["no_gain"]}
    whole = run.whole_report
    assert whole["verdict"]["kind"] == "startup-bound"
    assert not any("graph" in one["fix"] for one in whole["findings"])


def test_busy_kernel_is_a_job_for_ncu(recording):
    report = recording("busy-kernel").report
    verdict = report["verdict"]
    assert verdict["kind"] == "gpu-bound" and "occupancy" in verdict["text"]
    assert verdict["ncu"].startswith("ncu ") and "collatz" in verdict["ncu"]
    assert not answers.promises(report)


def test_nested_launches_are_missing_and_not_idle(recording):
    report = recording("nested-launch").report
    device = report["devices"][0]
    assert any("larger grid" in note for note in report["notes"])
    assert device["idle_by_cause"]["missing"] > 0.8 * device["idle_ns"]
    assert report["verdict"]["kind"] != "host-bound"
    assert not answers.promises(report)
