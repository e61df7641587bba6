"""The loops of real traces that are not part of the project; see GAPSCOPE_PUBLIC_TRACES."""

import os
from pathlib import Path

import pytest

from support.workloads import report

FOLDER = os.environ.get("GAPSCOPE_PUBLIC_TRACES")
pytestmark = pytest.mark.skipif(not FOLDER, reason="GAPSCOPE_PUBLIC_TRACES is not set")


@pytest.mark.parametrize(
    "name, iterations",
    [
        ("nsys/balinski_report11.sqlite", [238, 1998]),
        ("nsys/nsysai_mfu_2gpu_before.sqlite", [17]),
        ("nsys/nsysai_mfu_2gpu_after.sqlite", [15]),
        ("nsys/extrap_callchains_s1000.sqlite", []),
        ("kineto/hta_ns_resolution.json.gz", [5]),
        ("kineto/hta_alexnet.json.gz", []),
        ("kineto/tracelens_facebook_timesformer-base-finetuned-k400__1016002.json.gz", []),
    ],
)
def test_iterations(gapscope, name, iterations):
    loops = report(gapscope, Path(FOLDER, name))["loops"]
    assert [loop["iterations"] for loop in loops] == iterations
