import pytest

from recorder.stage import Stage


@pytest.fixture
def stage(build):
    return Stage(build, live=False)
