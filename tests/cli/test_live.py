"""`run`, `ctl` and `doctor` with the real recorder, on the fake driver and CUPTI."""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest


@pytest.fixture
def actor(build, recorder, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(build / "tests/fake"))
    # LeakSanitizer misreads the thread-local storage of a library that was opened, and crashes.
    options = os.environ.get("ASAN_OPTIONS", "")
    monkeypatch.setenv("ASAN_OPTIONS", f"{options}:intercept_tls_get_addr=0")
    return build / "tests/recorder/actor"


def kernels_in(gapscope, folder):
    return json.loads(gapscope("report", "--format", "json", folder).stdout)["counts"]["kernels"]


def test_run_reports_the_line_of_a_real_call(gapscope, actor):
    done = gapscope("run", actor, "init", "launch:200", "sync", "exit:3", status=3)
    assert re.search(r"steps_cuda\.cc:\d+", done.stderr)
    assert kernels_in(gapscope, "gapscope-trace") == 200


def test_the_recorder_gets_the_configuration_in_another_folder(gapscope, actor):
    Path("gapscope.yaml").write_text("record: {output: out, paused: true}")
    steps = "init launch:5 sync profiler:1 launch:7 sync"
    gapscope("record", "sh", "-c", f'cd / && exec "$0" {steps}', actor)
    assert kernels_in(gapscope, "out") == 7


def test_a_launcher_inside_a_rank_gets_its_lines_stored(gapscope, actor):
    task = {"SLURM_PROCID": 1, "SLURM_STEP_NUM_TASKS": 2, "SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0}
    done = gapscope("record", "env", "RANK=12", actor, "init", "launch:5", "sync", env=task)
    assert "gapscope report gapscope-trace-7.0" in done.stderr
    (trace,) = Path("gapscope-trace-7.0").glob("*.rank12.*.gapscope")
    with closing(sqlite3.connect(trace)) as database:
        assert database.execute("SELECT * FROM symbols WHERE file LIKE '%actor.cc'").fetchall()


def test_ctl_steers_the_children_of_the_launcher(gapscope, build, actor):
    steps = "init await launch:3 sync await launch:50 sync await".split()
    command = [build / "gapscope", "record", "-o", "out", "--paused", actor, *steps]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as launcher:
        for action, answer in ("start", "Recording"), ("stop", "Paused"), ("dump", "Saved"):
            assert launcher.stdout.readline() == b"waiting\n"
            assert answer in gapscope("ctl", launcher.pid, action).stdout
            os.write(launcher.stdin.fileno(), b"\n")
    assert kernels_in(gapscope, "out") == 3


def test_ctl_says_what_is_wrong(gapscope):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as idle:
        assert "has a recorder" in gapscope("ctl", idle.pid, "start", status=2).stderr
        assert "Did you mean 'stop'?" in gapscope("ctl", idle.pid, "stpo", status=2).stderr
        assert "not a process id" in gapscope("ctl", "start", idle.pid, status=2).stderr
    assert "there is no process" in gapscope("ctl", idle.pid, "start", status=2).stderr


@pytest.mark.usefixtures("actor")
def test_doctor_on_a_machine_that_can_record(gapscope):
    report = gapscope("doctor", "--strict").stdout
    assert re.search(r"^ok +driver +CUDA 13", report, re.M)
    assert re.search(r"^ok +CUPTI +\S*tests/fake/libcupti", report, re.M)


@pytest.mark.usefixtures("actor")
@pytest.mark.parametrize(
    "variables, line",
    [
        ({"FAKE_CUPTI_ERROR": 1}, "CUPTI .*does not start with this driver.*--cupti"),
        ({"GAPSCOPE_CUPTI": "/no/libcupti.so"}, "CUPTI +cannot load /no/libcupti.so"),
        ({"GAPSCOPE_RING": "5"}, "configuration +GAPSCOPE_RING: '5' has no unit"),
    ],
)
def test_doctor_gives_the_remedy(gapscope, variables, line):
    assert re.search(f"^FAILS +{line}", gapscope("doctor", env=variables).stdout, re.M)
    gapscope("doctor", "--strict", env=variables, status=1)
