"""Addresses of a real binary become lines: stored by `record`, or in memory by `report`."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from support.stand_in import smoothing

SOURCE = Path(__file__).resolve().with_name("call_site.cc")


class Binary:
    def __init__(self, *flags, compiler="c++"):
        if not shutil.which(compiler):
            pytest.skip(f"{compiler} is not installed")
        self.path = Path("my app").resolve()
        command = [compiler, "-Wl,--build-id", *flags, SOURCE, "-o", self.path, "-ldl"]
        subprocess.run(command, check=True)
        output = subprocess.check_output(self.path, text=True)
        marks = [line.split() for line in output.splitlines()]
        self.lines = {name: int(line) for name, line, _ in marks}
        self.addresses = {name: int(address) for name, _, address in marks}
        notes = subprocess.check_output(["readelf", "-n", self.path], text=True)
        self.build_id = "".join(re.findall(r"Build ID: (\w+)", notes))

    def write_trace(self, mark):
        """A trace whose every call was made at the mark, with no symbols."""
        program = smoothing()
        program.rows["modules"] = [{"id": 1, "path": str(self.path), "build_id": self.build_id}]
        frame = {"id": 1, "kind": "native", "module": 1, "address": self.addresses[mark]}
        program.rows.update(frames=[frame], symbols=[])
        for call in program.rows["api_calls"]:
            call["stack"] = 1
        return program.write(f"{mark}.gapscope")


@pytest.fixture
def stored(gapscope, recorder):
    """The function, file and line that `record` stores for a trace's frame, innermost first."""

    def run(trace):
        gapscope("record", "-o", "out", "--force", "cp", trace, "out")
        with closing(sqlite3.connect(f"out/{trace}")) as database:
            return list(database.execute("SELECT function, file, line FROM symbols ORDER BY depth"))

    return run


def reported_site(gapscope, trace):
    return json.loads(gapscope("report", "--format", "json", trace).stdout)["findings"][0]["site"]


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("c++", "-O0"),
        ("c++", "-O2"),
        ("c++", "-O2 -no-pie -gdwarf-4 -gz"),
        ("c++", "-O2 -gsplit-dwarf"),
        ("c++", "-O2 -Wl,--build-id=none"),
        ("clang++", "-O2"),
    ],
)
def test_lines_inlined_functions_and_lambdas(stored, compiler, flags):
    binary = Binary("-g", *flags.split(), compiler=compiler)
    file, lines = str(SOURCE), binary.lines
    assert stored(binary.write_trace("plain")) == [("main", file, lines["plain"])]
    inner, outer = stored(binary.write_trace("inlined"))
    assert inner[0].startswith("image::blur") and inner[1:] == (file, lines["inlined"])
    assert outer == ("image::smooth(int)", file, lines["inliner"])
    (closure,) = stored(binary.write_trace("lambda"))
    assert "smooth(" in closure[0] and closure[1:] == (file, lines["lambda"])


def test_without_debug_information_there_is_the_function(stored):
    binary = Binary()
    trace = binary.write_trace("inlined")
    assert stored(trace) == [("image::smooth(int)", "", 0)]
    subprocess.run(["strip", binary.path], check=True)
    assert stored(trace) == []


@pytest.mark.parametrize("flag", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_a_separate_debug_file_counts_only_if_it_matches(stored, flag):
    binary = Binary("-g", flag)
    trace = binary.write_trace("plain")
    Path(".debug").mkdir()
    debug = ".debug/app.debug"
    subprocess.run(["objcopy", "--only-keep-debug", binary.path, debug], check=True)
    subprocess.run(["objcopy", "-S", f"--add-gnu-debuglink={debug}", binary.path], check=True)
    assert stored(trace) == [("main", str(SOURCE), binary.lines["plain"])]
    subprocess.run(["c++", "-g", "-O1", SOURCE, "-o", debug, "-ldl"], check=True)
    assert stored(trace) == []


def test_a_recorded_trace_stands_alone(gapscope, stored):
    binary = Binary("-g")
    stored(binary.write_trace("plain"))
    binary.path.unlink()
    assert reported_site(gapscope, "out")["line"] == binary.lines["plain"]


def test_report_resolves_in_memory_and_never_from_a_rebuilt_binary(gapscope):
    binary = Binary("-g")
    trace = binary.write_trace("plain")
    before = Path(trace).read_bytes()
    assert reported_site(gapscope, trace)["line"] == binary.lines["plain"]
    assert Path(trace).read_bytes() == before
    Binary("-g", "-DREBUILT", "-Wl,--build-id=0x1234")
    report = " ".join(gapscope("report", trace).stdout.split())
    assert "call_site.cc" not in report and "has been rebuilt" in report
