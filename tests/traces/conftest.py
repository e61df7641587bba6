from functools import cache

import pytest

from traces.recordings import HERE, Recording

# What gapscope gets wrong on these recordings. A test that starts to pass fails until it is
# taken off this list.
KNOWN_MISSES = {
    "test_idle_time_is_explained[mpi-fixed]": "switching between processes on one GPU",
    "test_the_unedited_replay_reproduces_the_trace[mpi-slow]": "processes share the GPU",
    "test_the_cause_comes_first[cold-start]": "a template's launch is placed at its definition",
    "test_the_cause_comes_first[thread-free]": "only the main loop's gain is counted",
    "test_a_wait_for_another_thread_names_both": "only the main loop's gain is counted",
    "test_the_cause_comes_first[blas-norm]": "cuBLAS waits twice in one call",
    "test_the_cause_comes_first[small-upload]": "a graph is preferred to dropping the upload",
    "test_the_cause_comes_first[jax-step]": "JAX waits outside CUDA",
}


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in KNOWN_MISSES and item.path.parent == HERE:
            item.add_marker(pytest.mark.xfail(reason=KNOWN_MISSES[item.name], strict=True))


@pytest.fixture(scope="session")
def recording(gapscope, tmp_path_factory):
    """recording("cold-start") or recording("cold-start", "fixed"): each is reported once."""

    @cache
    def unpack(name):
        return Recording(name, tmp_path_factory.mktemp(name), gapscope)

    return lambda name, form="slow": unpack(f"{name}.{form}")
