import pytest

from support import stand_in


@pytest.fixture(scope="session")
def recorder(build):
    """The preloaded library; skips the test in a build of the analyzer alone."""
    if not (build / "libgapscope.so").exists():
        pytest.skip("this build has no recorder")
    return build / "libgapscope.so"


@pytest.fixture
def app(recorder, tmp_path):
    """./app, which leaves a trace with one finding, or with none when it is given `fixed`."""
    return stand_in.install(tmp_path / "app")
