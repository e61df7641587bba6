"""What the recorder says on standard error, and that saying it does the program no harm."""

import os
import subprocess

import pytest

from recorder.stage import TIMEOUT, wait_until

WORK = "init launch:100 sync"


def test_a_harmless_warning_hides_no_later_one(stage):
    stage.needs_fakes()
    steps = f"{WORK} await fill-disk launch:50000 sync sleep:300"
    process = stage.start(steps, gpu_clocks=1, FAKE_NVML="no-start")
    wait_until(lambda: stage.trace.kernels == 100)
    first, second = stage.finish(process).stderr.splitlines()
    assert "NVML does not start" in first and "recording has stopped" in second


def test_a_warning_that_nobody_reads_does_not_end_the_program(stage):
    stage.needs_fakes()
    reader, writer = os.pipe()
    os.close(reader)
    command = [stage.actor, *WORK.split(), "exit:3"]
    environment = stage.environment(FAKE_CUPTI_ERROR=1)
    done = subprocess.run(command, env=environment, stderr=writer, timeout=TIMEOUT)
    os.close(writer)
    assert done.returncode == 3


def test_throttle_reasons_need_no_deprecated_call(stage):
    stage.needs_fakes()
    trace = stage.trace_of(f"{WORK} sleep:500", gpu_clocks=1)
    assert trace.rows("SELECT DISTINCT sm_mhz, reasons FROM gpu_clocks") == [(1980, 4)]


@pytest.mark.parametrize(
    "fault, warning, note",
    [
        ("no-start", "NVML does not start", "clocks"),
        ("no-device", "cannot read the clocks of GPU-ab010203", "clocks"),
        ("no-clocks", "(error 3)", "clocks"),
        ("no-reasons", "cannot read the throttle reasons", "throttle reasons"),
    ],
)
def test_clocks_that_cannot_be_read(stage, fault, warning, note):
    stage.needs_fakes()
    trace = stage.trace_of(f"{WORK} sleep:500", warning, gpu_clocks=1, FAKE_NVML=fault)
    assert trace.is_whole and (trace.count("gpu_clocks") > 0) == (fault == "no-reasons")
    assert f"could not read a GPU's {note}" in " ".join(trace.report_json()["notes"])
