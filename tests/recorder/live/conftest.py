import pytest

from recorder.stage import Stage


@pytest.fixture
def stage(build):
    return Stage.on_gpu(build)
