"""The recorder's tests once more, with the real driver and CUPTI."""

from recorder.test_facts import *  # noqa: F401, F403
from recorder.test_faults import *  # noqa: F401, F403
from recorder.test_gaps import *  # noqa: F401, F403
from recorder.test_long_runs import *  # noqa: F401, F403
from recorder.test_nvtx import *  # noqa: F401, F403
from recorder.test_records import *  # noqa: F401, F403
from recorder.test_signals import *  # noqa: F401, F403
from recorder.test_stacks import *  # noqa: F401, F403
from recorder.test_warnings import *  # noqa: F401, F403


def test_a_green_context_has_its_share_and_its_syncs(stage):
    trace = stage.trace_of("init green sync")
    assert trace.rows(
        "SELECT parent > 0, sm_count FROM contexts WHERE id IN (SELECT context FROM kernels)"
    ) == [(1, 16)]
    assert trace.count("links JOIN kernels USING (context, stream)") == 1


def test_more_conditional_kernels_than_cuptis_default_buffer_holds(stage):
    steps = "init conditional:1000" + " graph sync" * 750
    trace = stage.trace_of(steps, "without --graph-nodes", graph_nodes=1)
    assert trace.is_whole and trace.kernels == 750_000
