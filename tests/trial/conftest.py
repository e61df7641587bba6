import pytest

pytest.register_assert_rewrite("trial.expectations", "trial.rig")

from trial.rig import Rig  # noqa: E402


@pytest.fixture
def rig(build):
    return Rig(build, live=False)
