"""Calibration. It comes first by name, so that the other tests' traces carry its costs."""

import re


def test_later_traces_carry_the_costs(machine):
    run = machine.start("calibrate", [machine.command, "calibrate", "--rounds", "1"], "untraced")
    assert run.status == 0, run.stderr
    listed = re.findall(r"^  (\w+) +([\d,]+) ", run.stdout, re.MULTILINE)
    costs = {name: int(value.replace(",", "")) for name, value in listed}
    assert 0 < costs["launch"] < costs["round_trip"]
    assert 0 < costs["empty_kernel"] < costs["traced_round_trip"]
    assert costs["pinned_h2d_mbps"] > 100

    later = machine.start("calibrated", [machine.samples / "driver-only", "slow"], "record")
    assert machine.report(later.trace)["replay"]["calibrated"]
