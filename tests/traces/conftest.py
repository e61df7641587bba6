from functools import cache

import pytest

from traces.recordings import Recording


@pytest.fixture(scope="session")
def recording(gapscope, tmp_path_factory):
    """recording("cold-start") or recording("cold-start", "fixed"): each is reported once."""

    @cache
    def unpack(name):
        return Recording(name, tmp_path_factory.mktemp(name), gapscope)

    return lambda name, form="slow": unpack(f"{name}.{form}")
