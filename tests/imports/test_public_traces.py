"""Real traces, which are not part of the project. GAPSCOPE_PUBLIC_TRACES names a folder of them,
with their counts and times in expected.tsv."""

import csv
import os
from pathlib import Path

import pytest

from support.workloads import report

FOLDER = os.environ.get("GAPSCOPE_PUBLIC_TRACES")
if not FOLDER:
    pytest.skip("GAPSCOPE_PUBLIC_TRACES is not set", allow_module_level=True)

ROWS = list(csv.DictReader(Path(FOLDER, "expected.tsv").read_text().splitlines(), delimiter="\t"))
COUNTS = ("kernels", "copies", "memsets")


@pytest.mark.parametrize("imported", [False, True], ids=["direct", "imported"])
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_counts_and_times(gapscope, row, imported):
    path = Path(FOLDER, row["file"])
    if not any(int(row[name]) for name in COUNTS):
        command = ["import", "-o", "copy"] if imported else ["report"]
        assert "no CUDA activity" in gapscope(*command, path, status=3).stderr
        return
    if imported:
        gapscope("import", path, "-o", "copy")
    result = report(gapscope, "copy" if imported else path)
    assert [result["counts"][name] for name in COUNTS] == [int(row[name]) for name in COUNTS]
    for name in ("busy_ns", "idle_ns"):
        total = sum(device[name] for device in result["devices"])
        assert total == pytest.approx(int(row[name]), rel=0.001)
    for device in result["devices"]:
        assert sum(device["idle_by_cause"].values()) == device["idle_ns"]
