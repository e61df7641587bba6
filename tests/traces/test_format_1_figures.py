"""format-1.csv has what release 0.1.0 reported of each format-1 trace. It is never made again."""

import csv
import gzip
import json
from pathlib import Path

import pytest

from traces.recordings import HERE

USER_VERSION = slice(60, 64)  # in the header of an SQLite file
ROWS = csv.DictReader((HERE / "format-1.csv").read_text().splitlines())
RELEASED = {row.pop("trace"): row for row in ROWS}


def contents(name):
    return gzip.decompress((HERE / f"{name}.gapscope.gz").read_bytes())


def test_the_list_is_that_of_the_format_1_traces():
    names = [packed.name.removesuffix(".gapscope.gz") for packed in HERE.glob("*.gapscope.gz")]
    assert {name for name in names if contents(name)[USER_VERSION] == b"\0\0\0\1"} == set(RELEASED)


@pytest.mark.parametrize("name", RELEASED)
def test_counts_and_busy_and_idle_times_are_as_released(gapscope, name):
    Path("trace.gapscope").write_bytes(contents(name))
    if not any(RELEASED[name].values()):
        assert "has no CUDA activity" in gapscope("report", "trace.gapscope", status=3).stderr
        return
    report = json.loads(gapscope("report", "--format", "json", "trace.gapscope").stdout)
    figures = {key: str(count) for key, count in report["counts"].items()}
    for key in ("busy_ns", "idle_ns"):
        figures[key] = " ".join(str(device[key]) for device in report["devices"])
    assert {key: figures[key] for key in RELEASED[name]} == RELEASED[name]
