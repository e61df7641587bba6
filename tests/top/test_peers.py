"""Real traces against what their own profilers give. GAPSCOPE_PUBLIC_TRACES names a folder of them,
and `nsys` must be on the PATH for the exports."""

import csv
import gzip
import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support.rows import top, walk

FOLDER = os.environ.get("GAPSCOPE_PUBLIC_TRACES")
if not FOLDER:
    pytest.skip("GAPSCOPE_PUBLIC_TRACES is not set", allow_module_level=True)


def each(pattern):
    paths = sorted(Path(FOLDER).rglob(pattern))
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


@pytest.mark.skipif(not shutil.which("nsys"), reason="needs nsys")
@each("*.sqlite")
def test_kernels_equal_nsys_stats(gapscope, path):
    export = shutil.copyfile(path, "export.sqlite")
    command = ["nsys", "stats", "--quiet", "--report=cuda_gpu_kern_sum", "--format=csv", export]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    theirs = {
        row["Name"]: (int(row["Instances"]), int(row["Total Time (ns)"]))
        for row in csv.DictReader(lines)
    }
    if not theirs:
        pytest.skip("this nsys cannot read the export")
    ours = {
        row["full_name"]: (row["total"]["operations"], row["total"]["gpu_ns"])
        for row in top(gapscope, "kernel", export)["rows"]
        if row["full_name"]
    }
    assert ours == theirs


def gpu_time_by_operator(events):
    """PyTorch gives GPU work the id of the innermost operator around its launch. Some releases
    repeat the launch's id there, which leaves only the times to go by."""
    operators = [event for event in events if event.get("cat") == "cpu_op"]
    by_id = {event.get("args", {}).get("External id"): event for event in operators}
    launches = {e["args"]["correlation"]: e for e in events if e.get("cat") == "cuda_runtime"}
    work = [event for event in events if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
    has_ids = any(e["args"].get("External id") != e["args"]["correlation"] for e in work)

    def operator_of(event):
        if has_ids:
            return by_id.get(event["args"].get("External id", -1))
        call = launches.get(event["args"]["correlation"], {"tid": None})
        around = [
            e for e in operators if e["tid"] == call["tid"] and 0 <= call["ts"] - e["ts"] < e["dur"]
        ]
        return min(around, key=lambda e: (e["dur"], -e["ts"]), default=None)

    times = Counter()
    for event in work:
        if operator := operator_of(event):
            times[operator["name"]] += event["dur"] * 1000
    return times


@each("*.json*")
def test_operators_have_pytorchs_gpu_time(gapscope, path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        theirs = gpu_time_by_operator(json.load(file)["traceEvents"])
    if not theirs:
        pytest.skip("the trace ties no GPU work to an operator")
    ours = Counter()
    for row in walk(top(gapscope, "operator", path)):
        work = [child for child in row["children"] if child["kind"] != "operator"]
        ours[row["name"]] += sum(child["total"]["gpu_ns"] for child in work)
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, rel=0.01)
