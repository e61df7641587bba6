"""Text, CSV and folded stacks, and wrong calls."""

import csv
import re
from pathlib import Path

import pytest
from support import scenes
from support.program import US, Program
from support.rows import top

HOSTILE = ['=HYPERLINK("x")', "+1", " -2", "@SUM(A1)", "\t=1", 'a,"b"\nc', "x;y 12", "#\x1b[2J"]


def labelled(labels):
    program = Program()
    for _ in range(20):
        for label in labels:
            with program.main.range(label):
                program.main.launch(label, 100 * US, at="main.cu:7 main")
        program.main.sync(at="main.cu:8 main")
    return program.write()


def test_text_has_a_line_for_each_row(gapscope):
    lines = gapscope("top", "--by=sync", scenes.training().write()).stdout.splitlines()
    assert lines[0].startswith("For each iteration of the main loop at train.py:12: the mean of")
    table = [re.split(r" {2,}", line.strip()) for line in lines[lines.index(""):][1:]]
    assert table[0] == ["syncs", "host", "waited", "GPU idle", "syncs in all", "sync"]
    assert (table[2][0], *table[2][-2:]) == ("1", "50", "train.py:14 step() > aten::item")


def test_text_keeps_the_largest_rows_and_says_how_to_see_all(gapscope):
    program = Program()
    for line in range(1, 101):
        program.main.launch("once", line * 10 * US, at=f"main.cu:{line} main")
    trace = program.write()
    short, whole = (gapscope("top", *more, trace).stdout for more in ([], ["--all"]))
    assert "main.cu:100 " in short and "main.cu:70 " not in short
    assert "(70 more)" in short and "--all shows every row" in short
    assert len(re.findall(r"main\.cu:\d+ ", whole)) == 100 and "more)" not in whole
    assert "there is no main loop" in short


def test_text_leaves_start_up_to_total(gapscope):
    trace = scenes.temp_buffer().write()
    assert "main.cu:50" not in gapscope("top", trace).stdout
    assert "main.cu:50" in gapscope("top", "--total", trace).stdout
    assert "main.cu:50" in gapscope("top", "--by=sync", trace).stdout


@pytest.mark.parametrize("view", ["range", "kernel"])
def test_names_cannot_steer_the_terminal(gapscope, view):
    text = gapscope("top", "--by", view, "--all", labelled(HOSTILE)).stdout
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", text) and r"\x0a" in text


def test_csv_has_no_formulas_and_its_leaves_sum_to_the_total(gapscope):
    trace = labelled(HOSTILE)
    gapscope("top", "--by=range", "-o", "rows.csv", trace)
    rows = list(csv.DictReader(Path("rows.csv").read_text().splitlines()))
    shown = [row["name"] for row in rows if row["kind"] == "range"]
    assert sorted(shown) == sorted(
        ["'=HYPERLINK(\"x\")", "'+1", "' -2", "'@SUM(A1)", r"\x09=1", r'a,"b"\x0ac']
        + ["x;y 12", r"#\x1b[2J"]
    )
    for key, amount in top(gapscope, "range", trace)["total"].items():
        assert sum(int(row[f"total_{key}"]) for row in rows if row["leaf"] == "1") == amount


def test_folded_stacks_have_one_count_and_the_chosen_amount(gapscope):
    trace = scenes.training().write()
    options = ["--by=function", "--format=folded", "--total", trace]
    stack, count = gapscope("top", "--sort=gpu", *options).stdout.splitlines()[0].rsplit(" ", 1)
    assert stack.split(";") == [
        "fit (train.py:40)",
        "epoch (train.py:30)",
        "attention (train.py:12)",
        "aten::mm (train.py:12)",
    ]
    assert int(count) == 100 * 200 * US
    lines = gapscope("top", "--sort=idle", *options).stdout.splitlines()
    idle = top(gapscope, "function", trace)["total"]["idle_ns"]
    assert sum(int(line.rsplit(" ", 1)[1]) for line in lines) == idle


def test_folded_names_stay_single_frames(gapscope):
    options = ["--by=range", "--sort=gpu", "--format=folded", labelled(HOSTILE)]
    lines = gapscope("top", *options).stdout.splitlines()
    assert len(lines) == len(HOSTILE) and "x,y_12" in [line.rsplit(" ", 1)[0] for line in lines]
    assert not any(";" in line or line.startswith("#") for line in lines)


def test_formats_with_no_place_for_notes_give_them_on_standard_error(gapscope):
    done = gapscope("top", "--by=range", "--format=csv", scenes.temp_buffer().write())
    assert "no ranges" in done.stderr and "no ranges" not in done.stdout


def test_deep_recursion_and_deep_ranges_are_cut(gapscope):
    program = Program()
    main = program.main
    for level in range(300):
        times = dict(start_ns=main.now + level, end_ns=main.now + 1000 * US - level)
        name = program.string("ab"[level % 2])
        program.add("ranges", thread=main.id, kind="nvtx", name=name, **times)
    main.work(US)
    main.launch("leaf", 100 * US, at=[f"deep.cu:{level + 1} f{level}" for level in range(300)])
    trace = program.write()
    for view in "range", "function":
        assert top(gapscope, view, trace)["total"]["gpu_ns"] == 100 * US
        for form in "text", "csv", "folded":
            assert gapscope("top", "--by", view, "--format", form, trace).stdout


@pytest.mark.parametrize(
    "options, message",
    [
        (["--by=kernels"], "Did you mean 'kernel'?"),
        (["--sort=idel"], "Did you mean 'idle'?"),
        (["--sort=peak"], "Add --by memory"),
        (["--format=html"], "--format cannot be 'html'"),
        (["-o", "top.html"], "gapscope report -o top.html"),
        (["--depth=deep"], "--depth"),
        (["--range=absent"], "no NVTX ranges"),
        (["-o", "trace.gapscope"], "trace"),
    ],
)
def test_wrong_calls(gapscope, options, message):
    assert message in gapscope("top", *options, scenes.temp_buffer().write(), status=2).stderr


def test_a_report_is_no_trace_and_a_damaged_file_is_named(gapscope):
    Path("job").mkdir()
    scenes.temp_buffer().write("job/good.gapscope")
    gapscope("report", "-o", "report.json", "job")
    assert "Name the traces instead" in gapscope("top", "report.json", status=3).stderr
    Path("job/bad.gapscope").write_bytes(Path("job/good.gapscope").read_bytes()[:5000])
    assert "bad.gapscope" in top(gapscope, "line", "job")["notes"][0]


def test_its_own_output_in_the_folder_is_not_taken_for_a_trace(gapscope):
    Path("job").mkdir()
    scenes.temp_buffer().write("job/good.gapscope")
    gapscope("top", "-o", "job/top.json", "job")
    gapscope("top", "-o", "job/top.json", "job")
    assert "cudaFree" in gapscope("report", "job").stdout
    assert "top" in gapscope("report", "job/top.json", status=3).stderr
