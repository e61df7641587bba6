"""Each check of .ci/structure.py fails on a small tree with that fault, and only on such a tree."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def structure(source):
    """Writes the files, runs the script on them, and returns what it printed."""
    script = source / ".ci/structure.py"
    if not (source / ".ci").exists():
        pytest.skip("a release has no .ci folder")

    def run(files, *options, status):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text + "\n")
        command = [sys.executable, script, ".", *options]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (status, ""), done.stdout
        return done.stdout

    return run


def including(file, header):
    return {file: f'#include "{header.removeprefix("src/")}"', header: ""}


@pytest.mark.parametrize(
    "file, header",
    [
        ("src/model/a.c", "src/replay/b.h"),
        ("src/import/a.c", "src/symbols/b.h"),
        ("src/analysis/a.c", "report/b.h"),
        ("src/model/a.c", "src/config/b.h"),
        ("cupti/a.c", "src/model/b.h"),
    ],
)
def test_an_include_against_the_data_fails(structure, file, header):
    assert f"{file}:1: includes {header}, against" in structure(including(file, header), status=1)


def test_a_relative_path_hides_no_include(structure):
    files = {"src/model/a.c": '#include "../job/b.h"', "src/job/b.h": ""}
    assert "model may not include job" in structure(files, status=1)


def test_a_rule_includes_only_its_own_files(structure):
    assert not structure(including("src/rules/one/a.c", "src/rules/one/b.h"), status=0)
    assert "another rule" in structure(including("src/rules/two.c", "src/rules/one/b.h"), status=1)


def test_a_new_folder_needs_a_place(structure):
    assert "no place" in structure({"src/new/a.c": ""}, status=1)


def test_a_cycle_of_includes_fails(structure):
    assert not structure(including("src/model/a.c", "src/model/b.h"), status=0)
    printed = structure(including("src/model/b.c", "src/model/a.h"), status=1)
    assert printed.count("a cycle") == 1 and "src/model/b.c:1 includes src/model/a.h" in printed


def test_a_cycle_of_calls_fails(structure):
    one_way = {
        "src/model/a.c": "int gs_a(void) { return gs_b(); }",
        "src/model/b.c": 'int gs_a(void);\nint gs_b(void) { return *"gs_a()"; /* gs_a() */ }',
    }
    assert not structure(one_way, status=0)
    printed = structure({"src/model/b.c": "int gs_b(void) { return gs_a(); }"}, status=1)
    assert "src/model/b.c:1 uses gs_a of src/model/a.c" in printed


@pytest.mark.parametrize(
    "other",
    [
        "typedef struct { int a; } gs_x;",
        "typedef struct gs_x { int b; } gs_x;",
        "typedef enum { A } gs_x;",
        "typedef GS_LIST(int) gs_x;",
        "typedef int gs_x[3];",
        "typedef void gs_x(int a);",
        "typedef gs_y (*gs_x)(int a);",
    ],
)
def test_one_name_for_two_types_fails(structure, other):
    files = {"src/util/a.h": "typedef struct gs_x { int a; } gs_x;", "cupti/b.c": other}
    assert "names different types: cupti/b.c:1, src/util/a.h:1" in structure(files, status=1)


def test_forward_typedefs_and_local_names_pass(structure):
    local = "typedef struct { int a; } entry;"
    files = {
        "src/util/a.h": "typedef struct gs_x gs_x;",
        "src/util/a.c": "typedef struct gs_x { int a; } gs_x;" + local,
        "report/b.c": "typedef struct gs_x gs_x;" + local,
    }
    assert not structure(files, status=0)


BARE = [
    "x < 0.9",
    "4 * a > b",
    "2 * a > b",
    "a >= b / 10",
    "gap <= 50 * GS_US",
    "a > (b + c) / 2",
    "f(a, b) * 1e-3 <\n c",
    "gs_exceeds(a, 0.3, b)",
]
NOT_BARE = [
    "count >= 2",
    "i + 1 < n",
    "a << 3",
    "a >> 3",
    "p->q * 3",
    "a[3] < b[2 * i]",
    "a == 5 && b < c ? 7 : f(8, d > e, 9)",
    'f("a < 5") /* a < 5 */',
    "a > GS_MOST * b",
]


def function_with(conditions):
    body = "".join(f"    if ({condition})\n        x = 3 * y;\n" for condition in conditions)
    return f"#include <sqlite3.h>\nvoid f(void)\n{{\n{body}}}"


@pytest.mark.parametrize("conditions, count", [(BARE, len(BARE)), (NOT_BARE, 0)])
def test_what_counts_as_a_bare_threshold(structure, conditions, count):
    names = "src/rules/a.c", "src/model/thresholds.h", "src/util/a.c"
    printed = structure(dict.fromkeys(names, function_with(conditions)), "--count", status=0)
    assert printed.splitlines()[-1] == f"{count} bare thresholds"
    assert printed.count("src/rules/a.c:") == count


def test_too_many_bare_thresholds_fail(structure):
    printed = structure({"src/replay/a.c": function_with(["x < 0.9"] * 100)}, status=1)
    assert "100 bare thresholds" in printed and "src/replay/a.c:4: if (x < 0.9)" in printed
