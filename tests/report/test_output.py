import os
import resource
import signal
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "name, start",
    [
        ("r.html", "<!doctype html>"),
        ("r.json", '{\n  "version": 1'),
        ("r.perfetto.json", '{"displayTimeUnit"'),
        ("r", "The GPU"),
    ],
)
def test_the_ending_chooses_the_format(gapscope, slow, name, start):
    Path(name).write_text("an earlier report")
    assert gapscope("report", "-o", name, slow).stdout == ""
    assert Path(name).read_text().startswith(start)


@pytest.mark.parametrize("target", ["slow.gapscope", "fixed.gapscope", "link"])
def test_no_trace_is_overwritten(gapscope, slow, fixed, target):
    os.symlink(slow, "link")
    content = Path(target).read_bytes()
    assert "is a trace" in gapscope("report", "-o", target, slow, status=2).stderr
    assert "is a trace" in gapscope("diff", "-o", target, slow, slow, status=2).stderr
    assert Path(target).read_bytes() == content


def test_a_failed_write_is_an_error_and_keeps_the_earlier_report(gapscope, slow, tmp_path):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    Path("r.html").write_text("earlier")
    done = gapscope("report", "-o", "r.html", slow, status=2, preexec_fn=small_disk)
    assert "cannot write r.html" in done.stderr
    assert [path.read_text() for path in tmp_path.glob("r.html*")] == ["earlier"]


@pytest.mark.parametrize(
    "options, told",
    [
        (["-o", "nowhere/r.txt"], "cannot write nowhere/r.txt"),
        (["-o", "."], "Is a directory"),
        (["--format", "htm"], "html"),
        (["--from", "2s", "--to", "1s"], "--to must be later"),
        (["--deadline", "0"], "more than 0"),
        (["--iteration", "9999"], "9999"),
    ],
)
def test_a_wrong_call_is_told(gapscope, slow, options, told):
    assert told in gapscope("report", *options, slow, status=2).stderr
