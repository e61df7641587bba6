"""The recorder beside real profilers that also want CUPTI."""

import importlib.util
import os
import shutil
import subprocess
import sys

import pytest

from recorder.stage import TIMEOUT

PROFILED = """
import torch

def work():
    for _ in range(50):
        values.add_(1)
    torch.cuda.synchronize()

values = torch.empty(8, device="cuda").zero_()
work()
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
    work()
work()
print(values[0].item())
"""


def test_torch_profiler_in_the_middle_of_a_run(stage):
    if not importlib.util.find_spec("torch"):
        pytest.skip("there is no PyTorch here")
    command = [sys.executable, "-c", PROFILED]
    printed = subprocess.check_output(command, env=stage.environment(), timeout=TIMEOUT)
    assert printed == b"150.0\n"
    assert stage.trace.kernels == 151 or "other-client" in stage.trace.holes


@pytest.mark.parametrize("outer", ["gapscope", "nsys"])
def test_nsys_keeps_the_program_to_itself(stage, outer):
    if not shutil.which("nsys"):
        pytest.skip("there is no nsys here")
    nsys = ["nsys", "profile", "-t", "cuda", "-s", "none", "-o", os.path.abspath("nsys")]
    ours = [stage.build / "gapscope", "record", "-o", stage.folder, "--"]
    tools = ours + nsys if outer == "gapscope" else nsys + ours
    command = [*tools, stage.actor, "init", "launch:100", "sync", "throw"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    assert "caught\n" in done.stdout and "names another tool" in done.stderr, done
    assert not any(trace.kernels for trace in stage.traces), "only the helpers of nsys are traced"
