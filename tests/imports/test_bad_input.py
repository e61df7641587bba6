"""A bad file gets a clear message, or a report that says what was skipped."""

import gzip
import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from support.foreign import Export, kineto, write_json
from support.workloads import pipeline, report


def edited(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def holding(content, path="file"):
    Path(path).write_bytes(content)
    return path


def halved(path):
    os.truncate(path, os.path.getsize(path) // 2)
    return path


ENDLESS_VIEW = """DROP TABLE gpu_ops; CREATE VIEW gpu_ops AS
    WITH RECURSIVE n(start_ns) AS (SELECT 1 UNION ALL SELECT start_ns + 1 FROM n) SELECT * FROM n"""
HUGE_NAME = "UPDATE strings SET text = zeroblob(17 << 20) WHERE id = 1"
NO_CUDA = {"traceEvents": [{"ph": "X", "cat": "cpu_op", "name": "aten::add", "ts": 1, "dur": 1}]}

REFUSED = {
    "No such file": lambda: "absent",
    "is empty": lambda: holding(b""),
    "is not a trace": lambda: holding(b"time,kernel\n"),
    "not a plain file": lambda: os.mkfifo("pipe") or "pipe",
    "database, but not a trace": lambda: edited("other.db", "CREATE TABLE t (x)"),
    "truncated or damaged \\(": lambda: halved(pipeline(200).write()),
    "run.sqlite is truncated": lambda: halved(Export(pipeline(200)).write()),
    "json is truncated": lambda: halved(write_json(kineto(pipeline()))),
    "gz is truncated": lambda: halved(write_json(kineto(pipeline()), "trace.json.gz")),
    "Upgrade gapscope": lambda: edited(pipeline().write(), "PRAGMA user_version = 99"),
    "table gpu_ops is missing": lambda: edited(pipeline().write(), ENDLESS_VIEW),
    "gapscope holds a value of more than 16": lambda: edited(pipeline().write(), HUGE_NAME),
    "file holds a value of more than 16": lambda: holding(gzip.compress(b'["' + b"x" * (17 << 20))),
    "more than 64 deep": lambda: holding(b'{"traceEvents": ' + b"[" * 100),
    "not valid JSON near byte": lambda: holding(b'{"traceEvents": [{"ph": X}]}'),
    "has no traceEvents": lambda: holding(b'{"name": "package"}'),
    "nsys export --type sqlite 'a b'": lambda: holding(b"NVIDIA Tegra Profiler Report", "a b"),
    "gunzip": lambda: holding(gzip.compress(Path(pipeline(1).write()).read_bytes())),
    "no CUDA activity.*ProfilerActivity.CUDA": lambda: write_json(NO_CUDA),
    "no CUDA activity.*--trace=cuda": lambda: edited("x", "CREATE TABLE StringIds (id, value)"),
    "no CUDA activity.*made no CUDA call": lambda: pipeline(0).write() and edited(
        "trace.gapscope", "DELETE FROM api_calls"
    ),
    "holds no trace": lambda: os.mkdir("folder") or "folder",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(gapscope, message):
    done = gapscope("report", REFUSED[message](), status=3)
    assert re.search(message, done.stderr), done.stderr
    assert done.stdout == ""


KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
MENDED = {
    "zero, reversed or impossible": f"UPDATE {KERNELS} SET start = 0 WHERE rowid = 3",
    "counted but skipped": f"UPDATE {KERNELS} SET end = start - 5 WHERE rowid = 3",
    "impossible times, counted": f"UPDATE {KERNELS} SET end = 9e18 WHERE rowid = 3",
    "invalid UTF-8": "UPDATE StringIds SET value = CAST(x'6bff' AS TEXT) WHERE value LIKE 'blur%'",
    "long names": "UPDATE StringIds SET value = hex(zeroblob(99999)) WHERE value LIKE 'blur%'",
    "lacks its table StringIds": "DROP TABLE StringIds",
    "does not describe its GPUs": "DROP TABLE TARGET_INFO_GPU",
    "which stream or event": "DROP TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT;"
    "DROP TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
    "where events were recorded": "DROP TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT",
}


@pytest.mark.parametrize("note", MENDED)
def test_what_is_skipped_is_said(gapscope, note):
    result = report(gapscope, edited(Export(pipeline()).write(), MENDED[note]))
    assert note in " ".join(result["notes"])
    assert result["counts"]["kernels"] == 20
    assert result["devices"][0]["idle_ns"] < 10**7


def test_a_missing_table_of_kernels_is_no_idle_gpu(gapscope):
    result = report(gapscope, edited(Export(pipeline()).write(), f"DROP TABLE {KERNELS}"))
    device = result["devices"][0]
    assert result["counts"]["lost"] == 20
    assert device["idle_by_cause"]["missing"] > 0.9 * device["idle_ns"]


def test_wrapped_correlation_ids_change_nothing(gapscope):
    program = pipeline()
    expected = report(gapscope, program.write("plain.gapscope"))
    for rows in program.rows.values():
        for row in (row for row in rows if "correlation" in row):
            row["correlation"] = 1 + row["correlation"] % 24
    assert report(gapscope, program.write()) == expected


def test_a_copy_that_is_joined_to_an_event_record(gapscope):
    program = pipeline()
    copy, record, _, memset = program.rows["api_calls"][60:64]
    record["end_ns"], copy["correlation"] = memset["end_ns"] + 10**4, 0
    program.rows["gpu_ops"][30]["correlation"] = record["correlation"]
    assert report(gapscope, program.write())["counts"]["copies"] == 20


def test_entries_that_are_no_events(gapscope):
    document = kineto(pipeline())
    document["traceEvents"] += [None, 7, [], {"args": {"grid": [[1], 2, 3, 4, 5]}}]
    result = report(gapscope, write_json(document))
    assert "not being events: 4" in " ".join(result["notes"])
    assert result["counts"]["kernels"] == 20


@pytest.fixture
def being_written():
    """A trace whose last kernel is only in its write-ahead log, and one more is not committed."""
    path = pipeline().write("live.gapscope")
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        again = "INSERT INTO gpu_ops SELECT * FROM gpu_ops ORDER BY start_ns DESC LIMIT 1;"
        writer.executescript(f"PRAGMA journal_mode = WAL; {again} BEGIN; {again}")
        yield path


def test_a_trace_that_is_being_written(gapscope, being_written):
    assert report(gapscope, being_written)["counts"]["kernels"] == 21


@pytest.mark.parametrize("companions", [[], ["-wal"], ["-wal", "-shm"]], ids=str)
def test_a_killed_trace_in_a_read_only_folder(build, being_written, companions):
    folder = Path("read only?")
    folder.mkdir()
    for suffix in ["", *companions]:
        Path(shutil.copy(being_written + suffix, folder)).chmod(0o444)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    folder.chmod(0o555)
    command = [build / "gapscope", "report", "--format", "json", folder]
    if os.geteuid() == 0:
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    done = subprocess.run(command, capture_output=True, text=True)
    folder.chmod(0o755)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["counts"]["kernels"] == (21 if companions else 20)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
