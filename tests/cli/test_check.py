"""`check`: budgets, the baseline, JUnit XML and --init."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.program import US, Program
from support.stand_in import smoothing


@pytest.fixture(autouse=True)
def traces(isolated):
    smoothing().write("slow")
    smoothing(fixed=True).write("fixed")


@pytest.fixture
def check(gapscope):
    def run(configuration, *arguments, **options):
        Path("gapscope.yaml").write_text(configuration)
        return gapscope("check", *arguments, **options)

    return run


def write_single_pass(path):
    program = Program()
    program.main.malloc(1 << 20)
    program.main.launch("once", 500 * US)
    program.main.sync()
    program.write(path)


@pytest.mark.parametrize(
    "budget",
    [
        "allocations: 0",
        "idle_share: 25%",
        "p50: 300us",
        "p99: 300us",
        "max: 300us",
        "deadline_misses: 0",
        "forbid: [hidden-sync]",
        "forbid: repeated-*",
        "baseline: {iteration: 210us}",
        "baseline: {trace: fixed}",
    ],
)
def test_each_budget_tells_the_slow_form_from_the_fixed(check, budget):
    configuration = f"report: {{deadline: 300us}}\nbudgets:\n  {budget}\n"
    assert check(configuration, "slow", status=1).stdout.startswith("BROKEN")
    assert check(configuration, "fixed").stdout.startswith("ok")


@pytest.mark.parametrize("key", ["syncs", "pageable_copies", "module_loads", "launches", "copies"])
def test_counts_are_for_one_iteration_and_may_equal_their_budget(check, key):
    program = Program()
    for _ in range(30):
        program.main.call("cuModuleLoadData", at="a.cu:1 main")
        program.main.copy(1 << 20, at="a.cu:2 main")
        program.main.launch("step", 100 * US, at="a.cu:3 main")
        program.main.sync(at="a.cu:4 main")
    program.write("loop")
    assert "1 per iteration" in check(f"budgets: {{{key}: 1}}", "loop").stdout
    check(f"budgets: {{{key}: 0.5}}", "loop", status=1)


def test_the_noise_band(gapscope):
    smoothing(fixed=True, kernel_time=220 * US).write("slower")
    assert "+9." in gapscope("check", "--baseline", "fixed", "slower", status=1).stdout
    gapscope("check", "--baseline", "fixed", "--noise", "15%", "slower")


def test_a_baseline_path_starts_at_the_configuration(gapscope):
    Path("ci").mkdir()
    Path("fixed").rename("ci/good")
    Path("ci/budgets.yaml").write_text("budgets: {baseline: {trace: good}}")
    gapscope("check", "--config", "ci/budgets.yaml", "slow", status=1)


def test_a_suppressed_finding_breaks_no_budget(check):
    budgets = "budgets: {forbid: [hidden-sync]}\n"
    check(budgets + "suppress: [{rule: '*', function: smooth}]", "slow")
    check(budgets + "suppress: [{rule: '*', function: other}]", "slow", status=1)


def test_the_deadline_comes_from_option_then_variable_then_file(check):
    configuration = "record: {deadline: 1us}\nbudgets: {deadline_misses: 0}"
    check(configuration, "fixed", status=1)
    check(configuration, "fixed", env={"GAPSCOPE_DEADLINE": "1s"})
    check(configuration, "--deadline", "1us", "fixed", env={"GAPSCOPE_DEADLINE": "1s"}, status=1)


def test_a_reports_misses_count_only_for_its_own_deadline(check, gapscope):
    gapscope("report", "--deadline", "1s", "-o", "lax.json", "slow")
    budgets = "budgets: {deadline_misses: 0}\n"
    assert "over 1 s" in check(budgets, "lax.json").stdout
    done = check(budgets + "report: {deadline: 1us}", "lax.json", status=2)
    assert "made with another deadline" in done.stderr
    check(budgets, "--deadline", "2s", "--baseline", "lax.json", "fixed")


def test_what_cannot_be_tested_never_passes(check):
    write_single_pass("once")
    Program().write("empty")
    assert "no main loop" in check("budgets: {p99: 1s}", "once", status=3).stdout
    assert "needs a deadline" in check("budgets: {deadline_misses: 0}", "fixed", status=2).stderr
    assert "--init" in check("", "fixed", status=2).stderr
    check("budgets: {allocations: 0}", "empty", status=3)


def test_junit_keeps_users_text_as_text(check):
    program = smoothing()
    for symbol in program.rows["symbols"]:
        symbol["file"] = '<a&"b\x1b\uffff.cu'
    program.write("odd")
    check("budgets: {forbid: hidden-sync, syncs: 9}", "--junit", "out.xml", "odd", status=1)
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["2", "1", "0"]
    assert '<a&"b' in suite.find("testcase[@name='forbid hidden-sync']/failure").get("message")


def test_junit_never_replaces_a_trace(check):
    before = Path("slow").read_bytes()
    check("budgets: {syncs: 9}", "--junit", "slow", "fixed", status=2)
    assert Path("slow").read_bytes() == before


@pytest.mark.parametrize(
    "configuration, trace, status, cause",
    [
        ("budgets: {syncs: 9}", "empty", 3, "no CUDA activity"),
        ("budgets: {syncs: 9}", "job", 3, "cut.gapscope is truncated"),
        ("budgets: {syncs: 9}", "absent", 3, "cannot open"),
        ("budgets: {synks: 9}", "fixed", 2, "synks"),
        ("", "fixed", 2, "no budgets"),
    ],
)
def test_junit_holds_the_error_and_not_an_earlier_pass(check, configuration, trace, status, cause):
    Program().write("empty")
    Path("job").mkdir()
    smoothing().write("job/whole.gapscope")
    Path("job/cut.gapscope").write_bytes(Path("slow").read_bytes()[:5000])
    check("budgets: {syncs: 9}", "--junit", "out.xml", "fixed")
    assert cause in check(configuration, "--junit", "out.xml", trace, status=status).stderr
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["1", "0", "1"]
    assert cause in suite.find("testcase/error").get("message")


@pytest.mark.parametrize("text", ["budgets: {syncs: 9}", "budgets: {synks: 9}"])
@pytest.mark.parametrize("command", ["check --junit", "report -o", "diff slow -o"])
def test_no_output_replaces_the_configuration(gapscope, command, text):
    for name in "gapscope.yaml", "other.yaml":
        Path(name).write_text(text)
    arguments = command.split()
    gapscope(*arguments, "./gapscope.yaml", "fixed", status=2)
    gapscope(*arguments, "other.yaml", "--config", "./other.yaml", "fixed", status=2)
    gapscope(*arguments, "other.yaml", "fixed", env={"GAPSCOPE_CONFIG": "other.yaml"}, status=2)
    assert Path("gapscope.yaml").read_text() == Path("other.yaml").read_text() == text


def test_junit_never_replaces_the_baseline(check, gapscope):
    gapscope("report", "-o", "good.json", "fixed")
    before = Path("good.json").read_text()
    check("", "--baseline", "good.json", "--junit", "good.json", "fixed", status=2)
    check("budgets: {baseline: {trace: good.json}}", "--junit", "good.json", "fixed", status=2)
    assert Path("good.json").read_text() == before


def test_init_gives_budgets_that_hold_for_another_good_run_only(gapscope):
    smoothing(fixed=True, noise=0.05, seed=3).write("again")
    gapscope("check", "--init", "fixed")
    gapscope("check", "again")
    broken = re.findall(r"^BROKEN +(\w+)", gapscope("check", "slow", status=1).stdout, re.M)
    assert set(broken) >= {"allocations", "idle_share", "forbid", "baseline"}


def test_init_on_a_trace_with_no_loop(gapscope):
    write_single_pass("once")
    gapscope("check", "--init", "--config", "new.yaml", "once")
    assert "in all" in gapscope("check", "--config", "new.yaml", "once").stdout


def test_init_keeps_what_the_file_holds(check, gapscope):
    check("# mine\nrecord:\n  ring: 5s", "--init", "fixed")
    written = Path("gapscope.yaml").read_text()
    assert written.startswith("# mine\nrecord:\n  ring: 5s\n") and "budgets:" in written
    assert "already has budgets" in gapscope("check", "--init", "slow", status=2).stderr
    assert Path("gapscope.yaml").read_text() == written
    check("{record: {ring: 5s}}", "--init", "fixed", status=2)
    assert Path("gapscope.yaml").read_text() == "{record: {ring: 5s}}"


def write_steps(path, kernel, steps=300, sync_every=None, streams=1):
    program = Program()
    lanes = [program.stream() for _ in range(streams)]
    for step in range(steps):
        program.main.launch("step", kernel, lanes[step % streams], at="a.cu:3 main")
        if sync_every and (step + 1) % sync_every == 0:
            program.main.sync(at="a.cu:4 main")
    program.main.sync(at="a.cu:6 main")
    program.write(path)
    return program


def test_a_host_that_runs_ahead_is_judged_by_the_gpus_pace(check, gapscope):
    write_steps("short", 50 * US)
    write_steps("long", 100 * US)
    assert "+98." in gapscope("check", "--baseline", "short", "long", status=1).stdout
    gapscope("check", "--init", "short")
    assert "iteration: 51us" in Path("gapscope.yaml").read_text()
    for budget in "p99: 70us", "deadline_misses: 0":
        configuration = f"report: {{deadline: 70us}}\nbudgets: {{{budget}}}"
        check(configuration, "short")
        check(configuration, "long", status=1)


def test_iterations_that_share_the_gpu_complete_faster_than_each_runs(check):
    write_steps("shared", 100 * US, streams=4)
    check("budgets: {p50: 30us}", "shared")
    check("budgets: {p50: 20us}", "shared", status=1)


def test_the_time_to_enqueue_alone_meets_no_budget(check):
    program = write_steps("full", 100 * US)
    program.rows["gpu_ops"].clear()
    program.meta["light"] = 1
    program.write("light")
    assert "--light" in check("budgets: {p99: 20us}", "light", status=3).stdout
    assert "--light" in check("", "--baseline", "light", "full", status=3).stdout


def test_a_baseline_whose_loop_differs_is_compared_on_all_its_work(gapscope):
    write_steps("each", 20 * US, sync_every=1)
    write_steps("rarely", 20 * US, sync_every=50)
    assert "the loops differ" in gapscope("check", "--baseline", "each", "rarely").stdout
    gapscope("check", "--baseline", "rarely", "each", status=1)
    write_steps("other", 90 * US, steps=20, sync_every=1)
    assert "--loop kernel:step" in gapscope("check", "--baseline", "each", "other", status=3).stdout
