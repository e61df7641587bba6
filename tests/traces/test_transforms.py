"""The changes do change a trace. If they did not, no test of invariance could fail."""

import json

import pytest

from traces import transforms
from traces.invariance import Run, differences


@pytest.fixture
def run(recording, gapscope):
    def report_on(*arguments):
        return json.loads(gapscope("report", "--format", "json", *arguments).stdout)

    return Run("any", list(recording("host-work").folder.glob("*.gapscope")), [], report_on)


def values(paths, query):
    with transforms.opened(paths[0]) as trace:
        return transforms.column(trace, query)


def test_a_kernel_is_renamed_with_its_wrapper_and_its_stub(run, tmp_path):
    paths = run.arguments("renamed", tmp_path)
    functions = values(paths, "SELECT function FROM symbols")
    assert "advance" in map(transforms.bare_name, values(run.paths, "SELECT function FROM symbols"))
    assert not [function for function in functions if "advance" in function]
    assert {"main", "cudaFree"} <= set(functions)
    (kernel,) = values(paths, "SELECT DISTINCT name FROM shapes WHERE name LIKE '%(float*, int)'")
    name = transforms.bare_name(kernel)
    assert {name, f"__device_stub__Z{len(name)}{name}Pfi"} <= set(
        map(transforms.bare_name, functions)
    )


def test_shuffling_changes_only_the_order(run, tmp_path):
    query = "SELECT start_ns FROM api_calls"
    before, after = values(run.paths, query), values(run.arguments("shuffled", tmp_path), query)
    assert before != after and sorted(before) == sorted(after)


@pytest.mark.parametrize(
    "query, factor",
    [
        ("SELECT sum(duration_ns) FROM kernels", 1.25),
        ("SELECT max(cpu_ns) FROM thread_states", 1.25),
        ("SELECT value + 0 FROM meta WHERE key = 'cost.launch'", 1.25),
        ("SELECT value + 0 FROM meta WHERE key = 'cost.pinned_h2d_mbps'", 0.8),
    ],
)
def test_scaling_reaches_times_and_rates(run, tmp_path, query, factor):
    paths = run.arguments("longest", tmp_path)
    (before,), (after,) = values(run.paths, query), values(paths, query)
    assert after / before == pytest.approx(factor, rel=0.001)


def test_deleting_leaves_no_gap(run, tmp_path):
    report = run.report_on(*run.arguments("half-deleted", tmp_path))
    (before,), (after,) = run.report["devices"], report["devices"]
    assert after["busy_ns"] / before["busy_ns"] == pytest.approx(0.5, abs=0.05)
    assert after["idle_ns"] / before["idle_ns"] == pytest.approx(0.5, abs=0.1)
    assert after["tail_ns"] == before["tail_ns"]


def test_another_program_is_told_apart(recording):
    found = differences(recording("temp-buffer").report, recording("audio-filter").report, False)
    named = {text.split(":")[0] for text in found}
    assert named >= {"paced", "iterations", "verdict", "first finding"}
