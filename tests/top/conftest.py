import itertools

import pytest
from support.rows import top


@pytest.fixture
def divide(gapscope):
    """divide(program, "line", *options) gives a simulated program's rows."""
    names = (f"divided-{number}.gapscope" for number in itertools.count())
    return lambda program, view, *options: top(gapscope, view, *options, program.write(next(names)))
