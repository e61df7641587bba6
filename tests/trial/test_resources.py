"""`reuse`, `settings` and `pin`."""

import pytest

from trial.orders import KEEP_POOL, SPIN
from trial.rig import ROUNDS

SIMULATED_MEMORY = 4 << 30


@pytest.mark.parametrize(
    "scenario, calls",
    [
        ("temporary_buffers", ["cuMemAlloc_v2", "cuMemFree_v2"]),
        ("varying_sizes", ["cuMemAlloc_v2", "cuMemFree_v2"]),
        ("temporary_pinned_buffers", ["cuMemAllocHost_v2", "cuMemHostAlloc", "cuMemFreeHost"]),
        ("temporary_streams", ["cuStreamCreate", "cuStreamCreateWithPriority"]),
        ("temporary_events", ["cuEventCreate"]),
    ],
)
def test_most_requests_never_reach_the_driver(rig, scenario, calls):
    run, plain = rig.run(scenario, ["reuse"]), rig.run_plainly(scenario)
    for call in calls:
        assert run.driver[call] < plain.driver[call] / 2, call


def test_what_is_kept_is_bounded(rig):
    run = rig.run("ever_larger_buffers", ["reuse"])
    assert run.tally.changed["reuse"] > ROUNDS
    assert run.driver["most bytes at once"] < SIMULATED_MEMORY / 2


@pytest.mark.parametrize("experiments", [["reuse"], ["reuse", "graph", "no-wait"]], ids="+".join)
@pytest.mark.parametrize("scenario", ["out_of_memory", "out_of_memory_in_pool"])
def test_kept_memory_is_given_back_when_it_runs_short(rig, scenario, experiments):
    run = rig.run(scenario, experiments, warning="reuse goes back to plain calls, since memory")
    assert run.tally.changed["reuse"] > 0


@pytest.mark.parametrize(
    "settings, words, blocking_events",
    [
        (0, "releases sleeps", 1),
        (KEEP_POOL, "keeps sleeps", 1),
        (SPIN, "releases spins", 0),
        (KEEP_POOL | SPIN, "keeps spins", 0),
    ],
)
def test_each_setting_acts_alone(rig, settings, words, blocking_events):
    run = rig.run("prints_settings", [], settings=settings)
    assert run.stdout == f"{words}\nok\n"
    assert run.driver["blocking events"] == blocking_events
    assert bool(run.tally.changed["settings"]) == bool(settings)


@pytest.mark.parametrize("scenario", ["blocking_copies", "copies_and_waits"])
def test_a_buffer_is_pinned_once(rig, scenario):
    run = rig.run(scenario, ["pin"])
    assert run.driver["cuMemHostRegister_v2"] == 1
    assert run.driver["pageable copies"] < rig.run_plainly(scenario).driver["pageable copies"] / 4


def test_copies_go_on_where_pinning_fails(rig):
    run = rig.attempt("copies_and_waits", ["pin"], env={"SIM_FAIL": "cuMemHostRegister_v2:1+:2"})
    assert run.stdout == "ok\n" and len(run.stderr.splitlines()) <= 1
    assert run.tally.changed["pin"] == 0 and 0 < run.driver["ordered failures"] < 4


@pytest.mark.parametrize("scenario", ["overwrites_upload_early", "reads_download_early"])
def test_a_checking_run_sees_the_host_touch_a_buffer_early(rig, scenario):
    assert rig.run(scenario, [], checks=True).tally.early_touches == 0
    assert rig.attempt(scenario, ["pin"], checks=True).tally.early_touches > 0


@pytest.mark.parametrize("scenario", ["blocking_copies", "copies_and_waits"])
def test_a_host_that_waits_touches_nothing_early(rig, scenario):
    tally = rig.run(scenario, ["pin"], checks=True).tally
    assert tally.changed["pin"] > 0 and tally.early_touches == 0
