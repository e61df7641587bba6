"""`gapscope calibrate` on a driver with known costs. The GPU tests cover the traced half."""

from pathlib import Path

import pytest


@pytest.fixture
def driver(build, tmp_path):
    return {"LD_LIBRARY_PATH": build / "tests/calibrate", "TMPDIR": tmp_path}


def test_the_probe_finds_the_gpu_costs(gapscope, driver):
    name, *lines = gapscope("calibrate", "--probe", env=driver).stdout.splitlines()
    costs = {key: int(value) for key, value in map(str.split, lines)}
    expected = {
        "stream_slot": 1500,
        "graph_gap": 4000,
        "graph_slot": 900,
        "pinned_copy_latency": 2500,
        "pinned_h2d_mbps": 20_000,
        "pinned_d2h_mbps": 10_000,
    }
    assert name == "# Paper GPU"
    assert {key: costs[key] for key in expected} == pytest.approx(expected, rel=0.01)


def test_a_failed_call_is_named(gapscope, driver):
    done = gapscope("calibrate", status=2, env={**driver, "FAKE_DRIVER_ERROR": 1})
    assert "error 2 (out of memory)" in done.stderr


def test_nothing_is_saved_or_left_if_the_recorder_sees_nothing(gapscope, driver):
    gapscope("calibrate", status=2, env=driver)
    assert list(Path().iterdir()) == []


def test_a_driver_that_cannot_be_loaded(gapscope, tmp_path):
    (tmp_path / "libcuda.so.1").touch()
    done = gapscope("calibrate", status=2, env={"LD_LIBRARY_PATH": tmp_path})
    assert "no NVIDIA driver" in done.stderr


def test_no_rounds(gapscope):
    assert "--rounds" in gapscope("calibrate", "--rounds", "0", status=2).stderr
