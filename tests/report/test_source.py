"""Which source text gets into the page."""

import os
from pathlib import Path

import pytest
from support import scenes

CODE = "".join(f"statement_{number}();\n" for number in range(1, 200))


def page(gapscope, file, *options):
    scenes.temp_buffer(iterations=20, file=file).write("t.gapscope")
    return gapscope("report", "--format", "html", *options, "t.gapscope").stdout


def test_only_the_lines_around_the_place(gapscope):
    Path("filter.cu").write_text(CODE)
    html = page(gapscope, "filter.cu")
    assert [n for n in range(1, 200) if f"statement_{n}()" in html] == list(range(84, 92))


def test_no_source(gapscope):
    Path("filter.cu").write_text(CODE)
    html = page(gapscope, "filter.cu", "--no-source")
    assert "statement_" not in html and "No source file" not in html


@pytest.mark.parametrize(
    "file", ["absent.cu", "notes.txt", "link.cu", "pipe.cu", "huge.cu", "short.cu"]
)
def test_what_is_not_a_source_file_with_that_line_is_left_out(gapscope, file):
    Path("notes.txt").write_text(CODE)
    os.symlink("notes.txt", "link.cu")
    os.mkfifo("pipe.cu")
    Path("huge.cu").write_text(CODE)
    os.truncate("huge.cu", 64 << 20)
    Path("short.cu").write_text(CODE.partition("statement_87")[0])
    html = page(gapscope, file)
    assert "statement_" not in html
    assert (f"{file} has no line 88" if file == "short.cu" else f"could be read at {file}.") in html


def test_long_lines_and_bad_bytes_are_tamed(gapscope):
    Path("filter.cu").write_bytes((b"caf\xe9 " + b"x" * 10000 + b"\r\n") * 100)
    html = page(gapscope, "filter.cu")
    assert "caf? xxx" in html and "x" * 300 not in html
