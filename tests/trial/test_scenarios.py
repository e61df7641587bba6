"""Every scenario keeps its results under the library, however it reaches the driver."""

import pytest

from trial.expectations import cases, check, experiments_of
from trial.rig import EVERYTHING

ROUTES = ["dlsym", "dlsym-per-thread", "proc", "proc-per-thread", "old-proc", "library"]
ROUTED = ["default_stream", "default_stream_memsets_and_copies", "other_entry_points"]
ROUTED += ["threads_with_default_stream", "pinned_result_after_free"]


@pytest.mark.parametrize("scenario, name", cases())
def test_scenario(rig, scenario, name):
    check(rig, scenario, experiments_of(name))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("scenario", ROUTED)
def test_route(rig, scenario, route):
    check(rig, scenario, EVERYTHING, route)
