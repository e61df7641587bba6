"""Occupancy from recorded devices and launches equals the runtime's own figure."""

import ctypes
import sqlite3
from contextlib import closing

from support.tracefile import COLUMNS

# Where gs_occupancy has blocks_per_sm, in 64-bit words.
BLOCKS_PER_SM = 8


def as_struct(row):
    """A row's members are 64 bits each. Text is left null, and so is the kind: a kernel's is 0."""
    return (ctypes.c_int64 * len(row))(*(cell if isinstance(cell, int) else 0 for cell in row))


def test_blocks_per_sm_equal_the_runtimes(machine):
    run = machine.start("occupancy", [machine.build / "tests/gpu/occupancy"], "record")
    assert run.status == 0, run.stderr
    with closing(sqlite3.connect(next(run.trace.glob("*.gapscope")))) as trace:
        device = trace.execute(f"SELECT {','.join(COLUMNS['devices'])} FROM devices").fetchone()
        shapes = trace.execute(
            f"SELECT {','.join(COLUMNS['shapes'])} FROM gpu_ops JOIN shapes ON id = shape "
            "WHERE kind = 'kernel' ORDER BY correlation"
        ).fetchall()

    model = ctypes.CDLL(machine.build / "tests/gpu/occupancy.so")
    expected = [int(line) for line in run.stdout.split()]
    assert len(shapes) == len(expected) > 500
    for shape, blocks in zip(shapes, expected):
        occupancy = (ctypes.c_int64 * 32)()
        model.gs_occupancy_compute(occupancy, as_struct(device), as_struct(shape))
        assert occupancy[BLOCKS_PER_SM] == blocks, shape
