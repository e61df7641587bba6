import json
import re
from pathlib import Path

import pytest
from support import scenes
from support.program import US, Program


def test_the_gain_is_measured_beside_its_prediction(as_json, gapscope, slow, fixed):
    diff = as_json("diff", slow, fixed)
    assert (diff["outcome"], diff["basis"]) == ("faster", "iteration")
    assert diff["before"]["traced_ns"] == pytest.approx(425 * US, rel=0.02)
    # The fixed form's host runs ahead, in 154 us an iteration: the GPU's pace is what counts.
    assert diff["after"]["traced_ns"] == pytest.approx(231 * US, rel=0.02)
    assert diff["predicted"]["low"] < diff["measured"]["expected"] < diff["predicted"]["high"]
    assert [finding["call"] for finding in diff["went"]] == ["cudaFree"]
    assert diff["stayed"] == []
    text = gapscope("diff", slow, fixed).stdout
    assert text.startswith("1.8x faster: an iteration went from")
    assert "agrees with the prediction" in text and "Findings that went" in text
    assert max(map(len, text.splitlines())) <= 100


def test_a_regression_shows_the_finding_that_came(as_json, slow, fixed):
    diff = as_json("diff", fixed, slow)
    assert (diff["outcome"], diff["predicted"]) == ("slower", None)
    assert diff["came"][0]["site"]["line"] == 88


def test_a_finding_stays_when_its_line_moves_and_the_run_is_shorter(as_json, slow):
    scenes.temp_buffer(line=131, iterations=37, file="other/filter.cu", seed=1).write("moved")
    diff = as_json("diff", slow, "moved")
    assert (diff["outcome"], diff["went"], diff["came"]) == ("same", [], [])
    pair = diff["stayed"][0]
    assert (pair["before"]["site"]["line"], pair["after"]["site"]["line"]) == (88, 131)


def steps(path, launches, kernel):
    program = Program()
    for _ in range(launches):
        program.main.launch("step", kernel, at="main.cu:9 main")
        program.main.sync(at="main.cu:10 main")
    program.write(path)
    return path


@pytest.mark.parametrize("launches", [1, 20])
def test_a_change_that_regroups_the_loop_is_judged_on_all_its_work(as_json, launches):
    before = steps("before", 1000, 10 * US)
    after = steps("after", launches, 10_000 * US // launches)
    diff = as_json("diff", before, after)
    assert (diff["basis"], diff["outcome"]) == ("work", "faster")
    traced = diff["before"]["traced_ns"] / diff["after"]["traced_ns"]
    assert traced == pytest.approx(1.9, rel=0.05)
    assert diff["measured"]["expected"] < traced


def test_loops_that_may_not_be_the_same_get_a_warning(gapscope, slow, fixed):
    other = steps("other", 20, 50 * US)
    assert "name it with --loop" in " ".join(gapscope("diff", slow, other).stdout.split())
    assert "--loop" not in gapscope("diff", slow, fixed).stdout


def test_another_threads_loop_is_compared_too(gapscope):
    for path, work in ("before", 900 * US), ("after", 300 * US):
        program = Program()
        other, streams = program.thread(), [program.stream(), program.stream()]
        for _ in range(50):
            program.main.launch("detect", 1000 * US, streams[0], at="main.cu:9 detect")
            program.main.sync(streams[0], at="main.cu:10 detect")
            other.launch("track", 20 * US, streams[1], at="main.cu:29 track")
            other.work(work)
            other.launch("match", 20 * US, streams[1], at="main.cu:30 track")
            other.sync(streams[1], at="main.cu:31 track")
        program.write(path)
    text = gapscope("diff", "before", "after").stdout
    assert re.search(r"loop main.cu:29, mean as traced +9\d\d us +3\d\d us", text)


def test_a_json_report_can_stand_for_a_trace(gapscope, as_json, slow, fixed):
    gapscope("report", "-o", "before.json", slow)
    assert as_json("diff", "before.json", fixed)["went"] == as_json("diff", slow, fixed)["went"]


def test_bad_input(gapscope, slow):
    assert "absent" in gapscope("diff", slow, "absent", status=3).stderr
    assert "perfetto" in gapscope("diff", "--format", "perfetto", slow, slow, status=2).stderr


def enqueue(path, kernel, host=0):
    program = Program()
    for _ in range(300):
        program.main.launch("step", kernel, at="main.cu:9 main")
        program.main.work(host)
    program.main.sync(at="main.cu:12 main")
    program.write(path)
    return path


def test_the_pace_of_a_host_that_runs_ahead_is_the_gpus(gapscope, as_json):
    text = gapscope("diff", enqueue("short", 50 * US), enqueue("long", 100 * US)).stdout
    assert re.search(r"p50, as traced +51 us +101 us", text)
    assert re.search(r"runs ahead +4 us +4 us", text)
    loop = as_json("report", "--deadline", "70us", "long")["loops"][0]
    assert (loop["p50_ns"], loop["pace"]["p50_ns"]) == (4 * US, 101 * US)
    assert loop["deadline_misses"] >= 295
    assert {slow["cause"] for slow in loop["slow"]} == {"gpu-work"}


def test_a_regrouped_loop_names_a_kernel_to_compare_by(gapscope):
    before, after = steps("before", 1000, 10 * US), steps("after", 20, 500 * US)
    assert "--loop kernel:step" in " ".join(gapscope("diff", before, after).stdout.split())


def test_what_would_not_help_predicts_nothing_for_a_regression(as_json):
    before, after = enqueue("before", 100 * US), enqueue("after", 100 * US, host=300 * US)
    assert as_json("report", before)["no_gain"]
    diff = as_json("diff", before, after)
    assert (diff["outcome"], diff["went"], diff["predicted"]) == ("slower", [], None)


def test_wide_noise_confirms_no_prediction(gapscope, as_json, slow, fixed):
    report = as_json("report", fixed)
    report["loops"][0]["pace_deviation_ns"] = 2000 * US
    Path("noisy.json").write_text(json.dumps(report))
    assert "too noisy to tell" in gapscope("diff", slow, "noisy.json").stdout


def test_what_a_light_trace_lacks_neither_went_nor_came(gapscope, as_json, slow):
    program = scenes.temp_buffer()
    program.meta["light"] = 1
    program.rows["gpu_ops"].clear()
    program.write("light")
    assert as_json("diff", slow, "light")["went"] == as_json("diff", "light", slow)["came"] == []
    text = gapscope("diff", slow, "light").stdout
    assert re.search(r"GPU work in each +\d+ us +not recorded", text)
    assert re.search(r"GPU idle +\d+% +not recorded", text)
