"""`make check-programs`, with the actor on the fake driver."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench import program_packs
from bench.program_scores import HEAD, main_loop
from bench.programs import STOPWATCH
from bench.slowdown import ISSUE, WAIT, read_logs, trim_log
from recorder.stage import Stage


@pytest.fixture
def check(build, source):
    """check(lines, options...) returns the process, with its `rows` by program."""
    stage = Stage(build, live=False)
    environment = stage.environment(traced=False, PYTHONPATH=source / "tests", A=stage.actor)

    def run(lines, *options, status=0):
        words = [sys.executable, "-B", "-m", "bench.programs", "--gapscope", build / "gapscope"]
        if lines is not None:
            Path("in a folder").mkdir(exist_ok=True)
            Path("in a folder/list").write_text(lines)
            words.append("in a folder/list")
        done = subprocess.run(
            [*words, *options], env=environment, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == status, done.stdout + done.stderr
        table = [line[2:-2].split(" | ") for line in done.stdout.splitlines() if line[:1] == "|"]
        done.rows = {cells[0]: dict(zip(HEAD, cells)) for cells in table[2:]}
        return done

    return run


def only_log(run):
    [log] = read_logs(Path(run))
    return log


def test_programs_that_end_alike_pass(check):
    done = check(
        "# a comment\n\n"
        "loop: test -f list && $A init launch:3000 sync\n"
        "graph: $A init capture graph sync _exit:3\n"
        "$A init launch:1 sync\n"
    )
    assert list(done.rows) == ["loop", "graph", "$A init launch:1 sync"]
    loop, graph = done.rows["loop"], done.rows["graph"]
    assert (loop["untraced"], loop["traced"], loop["lost"]) == ("0", "0", "nothing")
    assert float(loop["loop ms"]) > 0 and loop["stated"] and "wall time" not in loop["marks"]
    assert (graph["untraced"], graph["traced"], graph["lost"]) == ("3", "3", "nothing")
    assert "wall time: no loop" in graph["marks"]
    assert "3 of 3 programs ended alike" in done.stdout and "of 1 with a loop" in done.stdout


@pytest.mark.parametrize(
    "command, column, text",
    [
        ('$A init launch:1 sync && test -z "$GAPSCOPE_OUTPUT"', "traced", "1"),
        ("$A init launch:9 fake-drop:5 sync", "lost", "records: 5"),
        ("FAKE_FEATURES=untimed $A init launch:9 sync", "lost", "untimed: 9"),
        ("$A init launch:1 sync disable-kernels launch:4 sync", "lost", "no GPU record: 4"),
        ("$A init launch:1 sync; rm -f ${GAPSCOPE_OUTPUT:-none}/*.gapscope", "lost", "missing"),
        ("$A init launch:1 sync execl", "lost", "incomplete traces: 1"),
        ("no-such-program", "lost", "missing traces: 1"),
    ],
)
def test_harm_fails(check, command, column, text):
    done = check(f"it: {command}", status=1)
    assert text in done.rows["it"][column]
    assert "0 of 1 programs" in done.stdout


def test_a_timeout_fails(check):
    row = check("it: sleep 200 & wait", "--timeout", "1", status=1).rows["it"]
    assert (row["untraced"], row["traced"]) == ("timeout", "timeout")
    assert "ENDED DIFFERENTLY" in row[""]


def test_repeats_must_succeed(check):
    lines = "good: $A init launch:1 sync\nbad: $A init launch:1 sync exit:4\nother: false"
    rows = check(lines, "--repeat", "3", "--jobs", "2", "--only", "good,bad", status=1).rows
    assert {name: (row["untraced"], row["traced"], row[""]) for name, row in rows.items()} == {
        "good": ("", "0 x3", "ok"),
        "bad": ("", "4 x3", "ENDED DIFFERENTLY"),
    }


def test_kept_runs_score_the_same_elsewhere(check):
    first = check("it: $A init launch:3000 sync", "--runs", "2", "--keep", "kept")
    shutil.move("kept", "moved")
    assert first.rows["it"]["spread"]
    assert check(None, "--rescore", "moved").stdout == first.stdout


def test_packed_runs_score_the_same_elsewhere(check):
    first = check("a: $A init launch:3000 sync\nb: $A init launch:1 sync", "--pack", "packed")
    assert os.listdir("packed") == ["runs-1.tar.xz"]
    assert check(None, "--rescore", "packed").stdout == first.stdout
    assert "holds packed runs" in check("true", "--pack", "packed", status=2).stderr
    os.truncate("packed/runs-1.tar.xz", 100)
    assert "cannot unpack" in check(None, "--rescore", "packed", status=2).stderr


def test_packed_files_are_bounded(monkeypatch, capsys):
    monkeypatch.setattr(program_packs, "LARGEST_FILE", 100_000)
    sizes = {"a": 70_000, "b": 30_000, "huge": 900_000, "c": 40_000}
    contents = {name: os.urandom(size) for name, size in sizes.items()}
    for folder in ("packed", "back", *(f"kept/{name}" for name in sizes)):
        os.makedirs(folder)
    for name in sizes:
        Path("kept", name, "trace").write_bytes(contents[name])
    program_packs.pack(Path("kept"), Path("packed"))
    assert [path.stat().st_size <= 100_000 for path in Path("packed").iterdir()] == [True, True]
    assert "huge is too large" in capsys.readouterr().err
    program_packs.unpack(Path("packed"), Path("back"))
    del contents["huge"]
    assert {path.parent.name: path.read_bytes() for path in Path("back").glob("*/*")} == contents


def test_the_empty_trace_of_a_launcher_is_no_loss(check):
    done = check("it: $A init && $A init launch:1 sync", "--keep", "kept")
    assert len(list(Path("kept").glob("*/traced-1/trace/*.gapscope"))) == 2
    assert done.rows["it"]["lost"] == "nothing"


def test_the_loop_is_the_reports_and_keeps_its_lines(check, build, gapscope):
    check("it: $A init copy sleep:5 launch:3000 sync sleep:5 copy", "--keep", "kept")
    [trace] = Path("kept").glob("*/traced-1/trace/*.gapscope")
    analysis = json.loads(gapscope("report", "--format", "json", trace).stdout)
    assert analysis["loops"][0]["site"]["module"] == "actor"
    loop = main_loop(build / "gapscope", trace, analysis)
    calls = only_log(trace.parent.parent).calls
    assert list(calls.kinds) == [WAIT, *[ISSUE] * 3000, WAIT, WAIT]
    assert calls.ends[0] < loop.issued <= loop.start < calls.starts[100]
    assert calls.starts[2000] < loop.end < calls.starts[-1]


@pytest.mark.parametrize("place", ["init", "context"])
def test_overlapped_runs_start_together_and_use_cuda_in_turn(check, place):
    pair = "date +%s%N; $A init launch:50 sync & $A init launch:90 sync; wait"
    check(f"it: {pair}", "--runs", "2", "--overlap", "4", "--hold-at", place, "--keep", "kept")
    runs = [Path(f"kept/0001-it/{mode}-{n}") for n in (1, 2) for mode in ("untraced", "traced")]
    latest = max(int((run / "stdout").read_text()) for run in runs)
    for run in runs:
        logs = read_logs(run)
        assert sorted(len(log.calls) for log in logs) == [51, 91]
        assert latest < min(log.calls.starts[0] for log in logs)
        latest = max(log.calls.ends[-1] for log in logs)


@pytest.mark.parametrize(
    "lines, options, message",
    [
        ("# nothing\n", [], "lists no program"),
        ("a: true\nb:\n", [], "list:2: b has no command"),
        ("a: true\na: false\n", [], "list:2: a is listed twice"),
        ("a: echo \x1b[2J\n", [], "list:1: the line has a control character"),
        ("a: true\n", ["--only", "b"], "no program 'b'. There are: a."),
        ("a: true\n", ["--keep", "in a folder"], "not an empty folder"),
        ("a: true\n", ["--runs", "0"], "1 or more"),
        (None, ["absent"], "cannot read the list absent"),
        (None, ["--rescore", "."], "holds no runs"),
    ],
)
def test_bad_input_is_named(check, lines, options, message):
    assert message in check(lines, *options, status=2).stderr


LOOK_UP = """
from ctypes import *
def find(look_up, name, per_thread=0):
    function = c_void_p()
    look_up(name, byref(function), 12000, c_long(per_thread))
    return cast(function, CFUNCTYPE(c_int))
look_up = find(CDLL("./libcuda.so.1").cuGetProcAddress_v2, b"cuGetProcAddress")
print(find(look_up, b"cuLaunchKernel")(*map(c_long, range(1, 12))))
print(find(look_up, b"cuStreamSynchronize", 1)(), find(look_up, b"cuStreamQuery")())
"""


def test_the_stopwatch_follows_cu_get_proc_address(build, source):
    driver = source / "tests/programs/driver.c"
    flags = ["-shared", "-fPIC", "-Wl,-Bsymbolic"]
    subprocess.run(["cc", *flags, "-o", "libcuda.so.1", driver], check=True)
    environment = os.environ | {"LD_PRELOAD": str(build / STOPWATCH), "STOPWATCH_FOLDER": "."}
    assert subprocess.check_output([sys.executable, "-c", LOOK_UP], env=environment) == b"66\n7 7\n"
    trim_log(*Path().glob("*.events"))
    assert list(only_log(".").calls.kinds) == [ISSUE, WAIT]
