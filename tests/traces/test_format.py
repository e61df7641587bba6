"""Every release reads the traces of earlier ones, so format-N.gapscope.gz are never made again."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from analysis.training import read_calls
from traces import scrub
from traces.recordings import HERE


def unpacked(packed):
    trace = Path(packed.stem)
    trace.write_bytes(gzip.decompress(packed.read_bytes()))
    return trace


def test_format_1_is_still_read(gapscope):
    trace = unpacked(HERE / "format-1.gapscope.gz")
    with closing(sqlite3.connect(trace)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
    report = json.loads(gapscope("report", "--format", "json", trace).stdout)
    first = report["findings"][0]
    assert (report["counts"]["kernels"], report["counts"]["copies"]) == (401, 1)
    assert (first["rule"], first["call"], first["site"]["line"]) == ("hidden-sync", "cudaFree", 21)


def test_format_1_lacks_nothing_that_it_ought_to_have(gapscope):
    report = gapscope("report", "--format", "json", unpacked(HERE / "format-1.gapscope.gz")).stdout
    assert not [note for note in json.loads(report)["notes"] if "missing" in note]


def test_format_2_is_still_read(gapscope):
    trace = unpacked(HERE / "format-2.gapscope.gz")
    with closing(sqlite3.connect(trace)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        for table in "contexts settings visible_memory arguments transfers node_stacks".split():
            assert database.execute(f"SELECT * FROM {table}").fetchone(), table
    report = json.loads(gapscope("report", "--format", "json", trace).stdout)
    assert (report["counts"]["kernels"], report["counts"]["copies"]) == (210, 11)
    assert not [note for note in report["notes"] if "missing" in note or "not know" in note]


def test_format_3_is_still_read(build):
    calls = read_calls(build, unpacked(HERE / "format-3.gapscope.gz"))
    assert "Mlp.forward" in {call.function for call in calls}
    ties = {(call.backward, call.forward) for call in calls if call.work == "grad_mix"}
    assert ties == {("train.py:30", "model.py:20")}


def test_no_recording_names_its_machine():
    for packed in HERE.glob("*.gz"):
        with closing(sqlite3.connect(unpacked(packed))) as trace:
            assert not scrub.private_paths(trace), packed
            assert ("host", "host") in trace.execute("SELECT * FROM meta"), packed


@pytest.mark.parametrize(
    "path, kept",
    [
        ("/home/a/gapscope/samples/python/x.py", "samples/python/x.py"),
        ("/home/a/lib/python3.12/site-packages/t/x.py", "/usr/lib/python3/site-packages/t/x.py"),
        ("/home/a/lib/libx.so", "libx.so"),
        ("/usr/include/stdio.h", "/usr/include/stdio.h"),
    ],
)
def test_paths_lose_their_private_part(path, kept):
    assert scrub.neutral(path) == kept
