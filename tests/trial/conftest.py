import pytest

pytest.register_assert_rewrite("trial.expectations", "trial.rig", "trial.trying")

from trial.rig import Rig  # noqa: E402
from trial.trying import Trying  # noqa: E402


@pytest.fixture
def rig(build):
    return Rig(build, live=False)


@pytest.fixture
def trying(gapscope, rig):
    return Trying(gapscope, rig)


@pytest.fixture(scope="session")
def trace(gapscope, build, tmp_path_factory):
    """Of the subject's launches."""
    folder = tmp_path_factory.mktemp("recording")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return Trying(gapscope, Rig(build, live=False)).record(folder / "trace", "launches")
