"""src/trial/orders.h for Python."""

import ctypes
import re
from ctypes import c_bool, c_int64, c_uint32, c_uint64
from pathlib import Path

HEADER = (Path(__file__).parents[2] / "src/trial/orders.h").read_text()


def names(prefix, enumeration):
    body = re.search(r"\{([^{}]*)\} " + enumeration + ";", HEADER)[1]
    return [name.lower() for name in re.findall(rf"^ +{prefix}(\w+),", body, re.M)]


EXPERIMENTS = ["graph", "reuse", "no-wait", "settings", "pin"]
KEEP_POOL, SPIN = 1, 2
HINDRANCES = ["nothing", *names("GS_HINDERED_BY_", "gs_hindrance")]
COUNTED = names("GS_COUNTED_", "gs_counted")
DIGESTS = names("GS_DIGEST_", "gs_digest_kind")
MOST_LAPS, LONGEST_GRAPH = 4, 256


class Place(ctypes.Structure):
    _fields_ = [
        ("key", c_uint64),
        *((name, c_uint32) for name in ("kind", "period", "length")),
        ("independent", c_bool),
    ]


class Lap(ctypes.Structure):
    _fields_ = [
        *((name, c_int64) for name in ("first", "last", "pause")),
        ("counted", c_uint32),
        ("through", c_bool),
        ("waits", c_bool),
    ]


class Orders(ctypes.Structure):
    _fields_ = [
        ("folder", ctypes.c_char * 4096),
        ("checks", c_bool),
        *((name, c_uint32) for name in ("settings", "lap_count", "place_count")),
        ("laps", Lap * MOST_LAPS),
    ]


def encode(folder, experiments, checks=False, laps=(), settings=None, **place):
    """The value of GAPSCOPE_ORDERS for experiments that act everywhere, each with the fields in
    `place`."""
    places = [
        Place(kind=EXPERIMENTS.index(name), **{"length": LONGEST_GRAPH, **place})
        for name in experiments
        if name != "settings"
    ]
    if settings is None:
        settings = KEEP_POOL | SPIN if "settings" in experiments else 0
    head = Orders(bytes(folder), checks, settings, len(laps), len(places), tuple(laps))
    return b"".join(map(bytes, [head, *places])).hex()


class RawTally(ctypes.Structure):
    _fields_ = [
        ("counts", c_int64 * len(COUNTED)),
        ("times", c_int64 * MOST_LAPS),
        ("digests", c_uint64 * len(DIGESTS)),
        ("early_touches", c_int64),
        ("changed", c_int64 * len(EXPERIMENTS)),
        ("left", c_int64 * len(HINDRANCES) * len(EXPERIMENTS)),
        *((name, c_int64) for name in ("graphs_built", "graphs_launched", "nodes_patched")),
    ]


class Tally:
    def __init__(self, path):
        data = path.read_bytes()
        assert len(data) == ctypes.sizeof(RawTally), "orders.py is behind orders.h"
        raw = RawTally.from_buffer_copy(data)
        self.counts = dict(zip(COUNTED, raw.counts))
        self.times = list(raw.times)
        self.digests = dict(zip(DIGESTS, raw.digests))
        self.early_touches = raw.early_touches
        self.changed = dict(zip(EXPERIMENTS, raw.changed))
        self.left = {
            name: {why: count for why, count in zip(HINDRANCES, row) if count}
            for name, row in zip(EXPERIMENTS, raw.left)
        }
        self.graphs_built, self.graphs_launched = raw.graphs_built, raw.graphs_launched
        self.nodes_patched = raw.nodes_patched

    def __repr__(self):
        return repr(vars(self))
