import pytest

from trial.rig import Rig


@pytest.fixture
def rig(build):
    return Rig.on_gpu(build)
