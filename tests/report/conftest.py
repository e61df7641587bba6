import json

import pytest
from support import scenes


@pytest.fixture
def slow():
    scenes.temp_buffer().write("slow.gapscope")
    return "slow.gapscope"


@pytest.fixture
def fixed():
    scenes.temp_buffer(fixed=True).write("fixed.gapscope")
    return "fixed.gapscope"


@pytest.fixture
def frames():
    scenes.frames().write("frames.gapscope")
    return "frames.gapscope"


@pytest.fixture
def as_json(gapscope):
    def run(command, *arguments):
        return json.loads(gapscope(command, "--format", "json", *arguments).stdout)

    return run
