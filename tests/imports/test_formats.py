"""Other profilers' files give the answers that gapscope's own trace of the program gives."""

import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.foreign import SESSION, Export, kineto, write_json
from support.program import US, Program
from support.tracefile import COLUMNS
from support.workloads import pipeline, report


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def essence(result):
    times = [(device["busy_ns"], device["idle_ns"]) for device in result["devices"]]
    first = result["findings"][0]
    return result["counts"], times, first["rule"], first["call"], first["site"]["function"]


WRITERS = {
    "nsys": lambda program: Export(program).write("misnamed.json"),
    "kineto": lambda program: write_json(kineto(program), "misnamed.sqlite"),
    "kineto-gzip": lambda program: write_json(kineto(program), "trace.json.gz"),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_same_answer_directly_and_after_import(gapscope, writer):
    program = pipeline(suffix="cu" if writer == "nsys" else "py")
    expected = essence(report(gapscope, program.write()))
    path = WRITERS[writer](program)
    gapscope("import", path, "-o", "imported.gapscope")
    assert essence(report(gapscope, path)) == expected
    assert essence(report(gapscope, "imported.gapscope")) == expected
    assert report(gapscope, "--range", "step", path)["counts"]["kernels"] == 20


def test_the_order_of_rows_changes_nothing(gapscope):
    program = pipeline()
    shuffled = program.write("shuffled.gapscope", random.Random(1))
    assert report(gapscope, shuffled) == report(gapscope, program.write())


def test_constructed_traces_have_the_real_tables(gapscope):
    gapscope("import", Export(pipeline(1)).write(), "-o", "real.gapscope")
    tables = query("real.gapscope", "SELECT name FROM sqlite_master WHERE type = 'table'")
    real = {t: [c[1] for c in query("real.gapscope", f"PRAGMA table_info({t})")] for t, in tables}
    assert real == COLUMNS


def test_processes_of_one_export_stay_apart(gapscope):
    path = Export(pipeline(pid=100), pipeline(steps=30, pid=200)).write()
    gapscope("import", path, "-o", "both")
    files = sorted(Path("both").iterdir())
    kernels = [query(file, "SELECT count(*) FROM kernels") for file in files]
    assert kernels == [[(20,)], [(30,)]]
    assert [process["pid"] for process in report(gapscope, path)["processes"]] == [100, 200]


def test_import_overwrites_nothing(gapscope):
    Path("precious").write_text("results")
    gapscope("import", Export(pipeline(1)).write(), "-o", "precious", status=2)
    assert Path("precious").read_text() == "results"


def test_nanoseconds_survive_microseconds_since_the_epoch(gapscope):
    Path("trace.json").write_text(
        '\ufeff[{"ph": "X", "cat": "Kernel", "name": "k", "pid": 0, "tid": "stream 7",'
        ' "ts": 1712195495505583.001, "dur": "1.5e0"}]',
        encoding="utf-8",
    )
    gapscope("import", "trace.json", "-o", "out")
    assert query("out", "SELECT start_ns, duration_ns FROM kernels") == [
        (1712195495505583001, 1500)
    ]


def test_what_profilers_write_though_json_forbids_it(gapscope):
    arguments = '"a": NaN, "b": -Infinity, "c": inf, "d": nan, "e": null, "stream": 7'
    name = 'C:\\Work\tinf \\" \\\\'
    event = f'"ph": "X", "cat": "kernel", "name": "{name}", "ts": 5, "dur": 1'
    events = [f'{{{event}, "args": {{{arguments}}}}}'] * 9000
    Path("trace.json").write_text(f"[{','.join(events)}]")
    gapscope("import", "trace.json", "-o", "out")
    rows = query("out", "SELECT name, stream, count(*) FROM kernels GROUP BY 1, 2")
    assert rows == [('C:/Work inf " \\', 7, 9000)]


def test_operators_in_nvtx_become_stacks(gapscope):
    program = Program()
    with program.main.range("aten::item, seq = 3, op_id = 77"):
        program.main.copy(4, "device", "pageable")
    gapscope("import", Export(program).write(), "-o", "out")
    stacks = "SELECT function FROM calls JOIN stack_lines USING (stack)"
    assert query("out", stacks) == [("aten::item",)]
    assert query("out", "SELECT * FROM ranges") == []


@pytest.mark.parametrize("kind", [59, 60], ids=["push-pop", "start-end"])
def test_a_range_that_was_open_when_the_capture_stopped_lasts_to_the_end(gapscope, kind):
    program = Program()
    program.main.launch("before", 10 * US)
    program.main.sync()
    with program.main.range("main"):
        for _ in range(3):
            last = program.main.launch("inside", 500 * US)
    export = Export(program)
    (row,) = export.tables["NVTX_EVENTS"]
    row.update(end=None, eventType=kind)
    export.add("NVTX_EVENTS", **{**row, "eventType": 34, "text": "mark"})
    wild = {**export.tables["CUPTI_ACTIVITY_KIND_RUNTIME"][0], "end": 1 << 62}
    export.add("CUPTI_ACTIVITY_KIND_RUNTIME", **wild)
    assert report(gapscope, "--range", "main", export.write())["counts"]["kernels"] == 3
    gapscope("import", "run.sqlite", "-o", "out")
    ends = "SELECT text, end_ns FROM ranges JOIN strings ON strings.id = name"
    assert dict(query("out", ends)) == {"main": last["end_ns"] - SESSION, "mark": row["start"]}


def test_a_step_that_was_cut_is_no_iteration(gapscope):
    program = Program()
    for kernels in [3] * 9 + [1]:
        with program.main.range("step"):
            for number in range(kernels):
                program.main.launch(f"k{number}", 100 * US)
                program.main.sync()
    export = Export(program)
    export.tables["NVTX_EVENTS"][-1]["end"] = None
    assert report(gapscope, export.write())["loops"][0]["iterations"] == 9


def test_overheads_migrations_and_renumbered_devices(gapscope):
    program = Program(uuids=["GPU-a", "GPU-b"])
    program.main.launch("k", 10 * US)
    export = Export(program)
    thread, where = (1000 << 24) + 1000, dict(globalPid=1000 << 24, deviceId=0)
    for name in ("CUPTI Buffer flush", "Lazy function loading", "Unknown"):
        name_id = export.string(name)
        export.add("PROFILER_OVERHEAD", start=5, end=9, globalTid=thread, nameId=name_id)
    export.add("CUPTI_ACTIVITY_KIND_MEMCPY", start=5, end=9, copyKind=12, bytes=4096, **where)
    export.add("TARGET_INFO_CUDA_DEVICE", gpuId=1, cudaId=0, pid=1000)
    gapscope("import", export.write(), "-o", "out")
    assert query("out", "SELECT kind FROM delays") == [("tracer-flush",), ("lazy-load",)]
    assert query("out", "SELECT kind, bytes FROM migrations") == [("to-host", 4096)]
    assert query("out", "SELECT id, uuid FROM devices") == [(0, "GPU-b")]


def test_nothing_about_the_authors_machine_is_carried(gapscope):
    export = Export(pipeline())
    export.add("TARGET_INFO_SYSTEM_ENV", name="Hostname", value="private")
    export.add("ThreadNames", nameId=export.string("private"), globalTid=(1000 << 24) + 1000)
    export.add("PROCESSES", pid=1000, name="private")
    document = {"metadata": {"env": {"TOKEN": "private"}}, "host_name": "private"}
    for path in export.write(), write_json({**document, **kineto(pipeline())}):
        gapscope("import", path, "-o", f"{path}.gapscope")
        assert b"private" not in Path(f"{path}.gapscope").read_bytes()
        assert "private" not in gapscope("report", "--format", "json", path).stdout
