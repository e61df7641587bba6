"""`top` on programs whose lines are marked `top: WHAT`."""

import importlib.util
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.rows import find, walk

PROGRAMS = Path(__file__).with_name("programs")
MIB = 1 << 20
needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


def marked(name):
    lines = enumerate((PROGRAMS / name).read_text().splitlines(), 1)
    marks = ((re.search(r"top: (.*)", line), number) for number, line in lines)
    return {mark[1]: f"{name}:{number}" for mark, number in marks if mark}


def rows_of(machine, name, view, **variables):
    program = [sys.executable, PROGRAMS / name]
    if name.endswith(".cu"):
        program = [machine.build / "tests/gpu" / Path(name).stem]
    run = machine.start("-".join([name, *variables]), program, "record", variables)
    assert run.status == 0, run.stderr
    command = [machine.command, "top", "--by", view, "--format", "json", run.trace]
    return json.loads(subprocess.check_output(command, env=machine.environment))


def most(rows, key):
    row = max(rows["rows"], key=lambda row: row["total"][key])
    return row["name"], row["total"][key] // MIB


@needs_torch
def test_a_graphs_kernels_have_their_python_lines(machine):
    lines = marked("graphed.py")
    rows = rows_of(machine, "graphed.py", "line", GAPSCOPE_GRAPH_NODES="1")
    replay = find(rows, lines.pop("replay"))["per_iteration"]
    assert (replay["launches"], replay["gpu_ns"]) == (1, 0)
    for operator, line in lines.items():
        assert find(rows, line, "in a graph", operator)["per_iteration"]["operations"] >= 1
    functions = rows_of(machine, "graphed.py", "function", GAPSCOPE_GRAPH_NODES="1")
    graph = find(functions, "<module>", "serve", "CUDA graph")
    assert graph["children"][0]["name"] == ("Scorer." * (sys.version_info >= (3, 11))) + "forward"


@needs_torch
def test_a_whole_graph_says_what_would_show_its_kernels(machine):
    assert "--graph-nodes" in rows_of(machine, "graphed.py", "kernel")["notes"][0]


@needs_torch
def test_backward_steps_have_their_pass_and_their_forward_line(machine):
    lines = marked("gradients.py")
    passes = [lines.pop("first pass"), lines.pop("second pass")]
    rows = rows_of(machine, "gradients.py", "line")
    for step, line in lines.items():
        found = find(rows, passes[step == "SigmoidBackward0"], f"backward of {line}", step)
        assert found["per_iteration"]["launches"] >= 1
    assert not [row for row in walk(rows) if row["name"].startswith(("(no line", "(thread"))]


def test_a_leak_a_peak_and_churn_have_their_lines(machine):
    lines, rows = marked("hoard.cu"), rows_of(machine, "hoard.cu", "memory")
    assert most(rows, "peak_bytes") == (lines["peak"], 1024)
    assert most(rows, "unfreed_bytes") == (lines["leak"], 40 * 2)
    assert rows["total"]["peak_bytes"] == (1024 + 64 + 31 * 2) * MIB
    churn = find(rows, lines["churn"])["total"]
    assert churn["allocated_bytes"] == churn["freed_bytes"] == 40 * 8 * MIB


@needs_torch
@pytest.mark.parametrize("variables", [{}, {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}])
def test_pytorchs_leak_and_peak_have_their_lines(machine, variables):
    lines, rows = marked("hoard.py"), rows_of(machine, "hoard.py", "memory", **variables)
    assert most(rows, "peak_bytes") == (lines["peak"], pytest.approx(2048, abs=2))
    assert rows["memory"]["cached"] == (not variables)
    leak = find(rows, lines["leak"])["total"]
    assert leak["peak_bytes"] == pytest.approx(31 * 16 * MIB, abs=16 * MIB)
    if not variables:
        assert most(rows, "unfreed_bytes")[0] == lines["leak"]
