import json
import re
from pathlib import Path

import pytest
from support import scenes

CAUSES = "host-code cuda-call launch-latency dependency pacing startup other-process tracer"
CAUSES += " missing unexplained"


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_the_promised_shape(as_json, slow):
    report = as_json("report", slow)
    assert report["version"] == 1
    assert report["verdict"]["kind"] == "host-bound"
    assert report["counts"].items() >= {"kernels": 200, "calls": 601, "lost": 0}.items()
    (device,) = report["devices"]
    assert list(device["idle_by_cause"]) == CAUSES.split()
    assert sum(device["idle_by_cause"].values()) == device["idle_ns"]
    finding = report["findings"][0]
    assert (finding["call"], finding["count"]) == ("cudaFree", 200)
    site = finding["site"]
    assert (site["file"], site["line"], site["function"]) == ("filter.cu", 88, "smooth")
    speedup = finding["speedup"]
    assert speedup["low"] < speedup["expected"] < speedup["high"] and speedup["scope"] == "loop"
    assert report["loops"][0].items() >= {"paced": False, "deadline_misses": 0, "slow": []}.items()
    assert set(report["replay"]) >= {"traced_ns", "replayed_ns", "untraced_ns"}


def test_every_key_is_documented(as_json, source, slow, fixed, frames):
    documented = set(re.findall(r"`([\w-]+)`", (source / "docs/json.md").read_text()))
    fields = (source / "report/json/fields.c").read_text()
    table = set(re.findall(r'^    [A-Z]+\("(\w+)"', fields, re.M))
    written = keys_in([as_json("report", frames), as_json("diff", slow, fixed)])
    trials = (source / "src/trial/show_json.c").read_text()
    written |= set(re.findall(r'\(&?json, "(\w+)"', trials))
    assert len(table) > 100 and "repeatable" in written
    assert (table | written) - documented == set()


def test_every_fix_and_condition_is_documented(source):
    documented = set(re.findall(r"`([\w-]+)`", (source / "docs/json.md").read_text()))
    rules = "".join(file.read_text() for file in (source / "src/rules").rglob("*.c"))
    ids = re.findall(r'(?:[._]id = |(?:_SYNC|SETUP|_FREE|_COPY|REMADE)\()"([\w-]+)"', rules)
    conditions = re.findall(r'"(\w[\w-]+)"', (source / "src/findings/fix.c").read_text())
    assert len(set(ids)) > 30 and len(conditions) > 10
    assert {*ids, *conditions} - documented == set()


def test_a_report_reads_back_as_it_was_written(gapscope, as_json):
    scenes.frames(label=scenes.MARKUP, kernel='é"\\\n').write("t.gapscope")
    gapscope("report", "--deadline", "2ms", "--iteration", 60, "-o", "node.json", "t.gapscope")
    written = json.loads(Path("node.json").read_text())
    assert written["loops"][0]["name"] == scenes.MARKUP
    assert written["kernels"][0]["name"] == 'é"\\\n'
    assert as_json("report", "node.json") == written


def test_keys_of_a_later_release_are_passed_over(as_json, slow):
    report = as_json("report", slow)
    Path("node.json").write_text(json.dumps({**report, "later": [{"findings": [[1], None]}]}))
    assert as_json("report", "node.json") == report


@pytest.mark.parametrize(
    "damage, told",
    [
        (lambda report: report.update(version=2), "newer gapscope"),
        (lambda report: report.update(findings={}), '"findings"'),
        (lambda report: report.update(loops=[]), '"loops"'),
        (lambda report: report.pop("verdict"), '"text"'),
        (lambda report: report["findings"][0].pop("rule"), '"rule"'),
        (lambda report: report["verdict"].update(kind="fine"), '"kind"'),
        (lambda report: report["counts"].update(calls=2**62), '"calls"'),
        (lambda report: report["loops"][0].update(parent=7), '"parent"'),
    ],
)
def test_a_damaged_report_is_refused(gapscope, as_json, slow, damage, told):
    report = as_json("report", slow)
    damage(report)
    Path("node.json").write_text(json.dumps(report))
    assert told in gapscope("report", "node.json", status=3).stderr


def test_a_report_that_is_cut_short_is_refused(gapscope, slow):
    Path("node.json").write_text(gapscope("report", "--format", "json", slow).stdout[:900])
    assert "cut short" in gapscope("report", "node.json", status=3).stderr
