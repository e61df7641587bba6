"""The scenarios on a GPU, where starting a process is slow."""

import os

import pytest

from trial.expectations import SCENARIOS, cases, check, expected, experiments_of
from trial.rig import EVERYTHING, STEPS
from trial.test_independence import INDEPENDENT
from trial.test_scenarios import ROUTED

ON_THE_RUNTIME = ["steady", "spin_on_mapped", "pinned_result_after_free", "capture", "fork_first"]
ON_THE_RUNTIME += ["fork_with_work_held", "threads_with_own_streams", "threads_with_default_stream"]

alone = pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="it needs the whole GPU")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario_by_itself(rig, scenario):
    assert rig.run(scenario).stdout == "ok\n"


@pytest.mark.parametrize(
    "scenario, name", cases(lambda *case: expected(*case) not in ("idle", "may"))
)
def test_scenario(rig, scenario, name):
    check(rig, scenario, experiments_of(name))


@pytest.mark.parametrize("route", ["dlsym-per-thread", "proc", "proc-per-thread", "library"])
@pytest.mark.parametrize("scenario", ROUTED[:3])
def test_route(rig, scenario, route):
    check(rig, scenario, EVERYTHING, route)


@pytest.mark.parametrize("route", ["runtime-static", "runtime-shared", "runtime-per-thread"])
@pytest.mark.parametrize("scenario", ON_THE_RUNTIME)
def test_runtime(rig, scenario, route):
    check(rig, scenario, EVERYTHING, route)


@pytest.mark.parametrize("name", ["no-wait", "all"])
def test_managed_variable_of_the_runtime(rig, name):
    check(rig, "managed_variable", experiments_of(name), "runtime-managed")


@pytest.mark.parametrize("scenario", INDEPENDENT)
def test_independent_streams(rig, scenario):
    assert any(rig.run(scenario, EVERYTHING, independent=True).tally.changed.values())


@alone
def test_ten_million_launches_leave_memory_flat(rig):
    run = rig.run("prints_growth", ["graph"], env={"LAUNCHES": 10_000_000}, period=STEPS + 1)
    assert run.tally.changed["graph"] > 9_000_000 and int(run.stdout.split()[0]) < 4096


@alone
def test_kept_memory_is_given_back_when_it_runs_short(rig):
    assert rig.run("out_of_memory", ["reuse"], warning="reuse").tally.changed["reuse"] > 0
