"""Which waits reach the driver under `no-wait`."""

import pytest

from trial.rig import ROUNDS


@pytest.mark.parametrize("scenario", ["steady", "default_stream"])
def test_needless_waits_all_but_vanish(rig, scenario):
    run = rig.run(scenario, ["no-wait"])
    assert 1 <= run.waits <= 2
    assert run.tally.changed["no-wait"] >= ROUNDS - 1


def test_a_wait_that_was_put_off_is_made_at_exit(rig):
    assert rig.run("exit_with_work_held", ["no-wait"]).waits == 1


def test_waits_stay_where_the_gpu_reaches_all_memory(rig):
    run = rig.run("steady", ["no-wait"], env={"SIM_PAGEABLE": 1})
    assert run.waits == ROUNDS + 1
    assert "system_memory" in run.tally.left["no-wait"]


@pytest.mark.parametrize(
    "scenario, reason, count",
    [
        ("timers", "clock", 30),
        ("ordered_by_stream_waits", "streams", 2 * ROUNDS),
        ("ordered_by_context_waits", "streams", 2 * ROUNDS),
        ("interleaved_streams", "streams", ROUNDS),
    ],
)
def test_needed_waits_are_made_and_the_reason_is_given(rig, scenario, reason, count):
    run = rig.run(scenario, ["no-wait"])
    assert run.waits >= count
    assert run.tally.left["no-wait"].get(reason, 0) > count / 2


@pytest.mark.parametrize(
    "scenario", ["ordered_by_stream_waits", "managed_variable", "pinned_allocation"]
)
def test_the_simulation_shows_up_a_wait_that_is_dropped(rig, scenario):
    run = rig.attempt(scenario, env={"SIM_FAIL": "cuStreamSynchronize:1+:0"})
    assert run.status == 1 and run.stdout.startswith("failed: ")
