"""What `check --init` keeps of its selection, and how it adds to a file."""

from pathlib import Path

import pytest

from support.program import MS, US, Program

ODD_NAME = 'a: "b" \\n #\t\u00e9\u2028'
CONFIGURATION = Path("gapscope.yaml")


@pytest.fixture(autouse=True)
def good(isolated):
    """A long, wasteful preparation, and then the loop that matters, with one slow iteration."""
    program = Program()
    main = program.main
    for _ in range(100):
        main.malloc(1 << 20, at="a.cu:2 main")
        main.launch("prepare", 100 * US, at="a.cu:3 main")
        main.free(1 << 20, at="a.cu:4 main")
    main.wait_until(program.start + 20 * MS)
    with main.range("timed"), main.range(ODD_NAME):
        for step in range(20):
            main.launch("step", (400 if step == 9 else 100) * US, at="a.cu:7 main")
            main.sync(at="a.cu:8 main")
    program.write("good")


@pytest.mark.parametrize(
    "selection",
    [
        ["--range", "timed"],
        ["--range", ODD_NAME],
        ["--loop", "kernel:step"],
        ["--from", "19.999999ms"],
        ["--from", "0", "--to", "50us"],
    ],
)
def test_a_run_meets_the_budgets_of_its_own_selection(gapscope, selection):
    gapscope("check", "--init", *selection, "good")
    assert gapscope("check", "good").stdout == gapscope("check", *selection, "good").stdout


def test_a_deadline_gives_a_budget_of_misses(gapscope):
    gapscope("check", "--init", "--deadline", "0.3ms", "good", env={"GAPSCOPE_LOOP": "kernel:step"})
    assert "1 of 20 iterations took over 300 us, budget 1" in gapscope("check", "good").stdout


@pytest.mark.parametrize(
    "text",
    [
        "budgets:",
        "budgets: {}\nreport: ~\n",
        "\ufeffbudgets: # later\r\nrecord:\r\n  ring: 5s\r\n",
        "report:\n    # in the contract\n    deadline: 1s\nbudgets:\n  # none yet\n",
        "report: {range: timed}\n",
    ],
)
def test_sections_that_are_there_are_filled(gapscope, text):
    CONFIGURATION.write_bytes(text.encode())
    assert "--init" in gapscope("check", "good", status=2).stderr
    gapscope("check", "--init", "--range", "timed", "good")
    assert "0 per iteration, budget 0" in gapscope("check", "good").stdout.splitlines()[0]
    written = CONFIGURATION.read_text(encoding="utf-8")
    assert all(word in written for word in text.split() if word not in ("{}", "~"))


@pytest.mark.parametrize(
    "text, cause",
    [
        (b"report:\n  range: other\n", "has another value"),
        (b"report: {deadline: 1s}\n", "cannot be added"),
        ("report:\n  deadline: 1s\n".encode("utf-16"), "cannot be added"),
    ],
)
def test_a_file_that_cannot_take_the_selection_stays_as_it_was(gapscope, text, cause):
    CONFIGURATION.write_bytes(text)
    assert cause in gapscope("check", "--init", "--range", "timed", "good", status=2).stderr
    assert CONFIGURATION.read_bytes() == text


def test_a_section_with_keys_but_no_limit_is_named(gapscope):
    CONFIGURATION.write_text("budgets:\n  forbid: []\n")
    assert "sets no limit" in gapscope("check", "good", status=2).stderr


@pytest.mark.parametrize("option", ["--junit=out.xml", "--baseline=good", "--noise=9%"])
def test_options_that_need_a_test_are_refused(gapscope, option):
    assert "no effect" in gapscope("check", "--init", option, "good", status=2).stderr
    assert not CONFIGURATION.exists()
