import json

import pytest


@pytest.fixture
def analyse(gapscope, tmp_path):
    """analyse(program, *options) gives the JSON report of a constructed program."""

    def run(program, *options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.gapscope"
        program.write(path)
        return json.loads(gapscope("report", path, "--format", "json", *options).stdout)

    return run
