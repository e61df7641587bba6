"""The table of commands, their options, help and completion."""

import re
import subprocess

import pytest

COMMANDS = "run record report top try apply diff check import ctl calibrate doctor".split()


def options_of(gapscope, command):
    return re.findall(r"^ +(?:-., )?--([a-z-]+)", gapscope(command, "--help").stdout, re.M)


def test_overview_lists_every_command(gapscope):
    overview = gapscope("--help").stdout
    assert re.findall(r"^  ([a-z]+)  +\w", overview, re.M) == COMMANDS
    assert gapscope(status=2).stderr == overview


def test_version(gapscope):
    assert re.fullmatch(r"gapscope \d+\.\d+\.\d+\n", gapscope("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_fits_the_screen(gapscope, command):
    text = gapscope(command, "--help").stdout
    assert f"gapscope {command}" in text.split("Examples:")[1]
    assert max(map(len, text.splitlines())) <= 100
    assert gapscope("help", command).stdout == text


@pytest.mark.parametrize("command", COMMANDS)
def test_manual_has_every_option(gapscope, source, command):
    manual = (source / "man/gapscope.1").read_text()
    documented = set(re.findall(r"(?:Fl|,) -([a-z-]+)", manual))
    assert set(options_of(gapscope, command)) <= documented


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["repot"], 2, "Did you mean 'report'?"),
        (["report", "--fromat=json", "x"], 2, "Did you mean --format?"),
        (["report", "-Z", "x"], 2, "no option -Z"),
        (["report", "x", "--deadline"], 2, "--deadline needs a value"),
        (["report", "--all=yes", "x"], 2, "--all takes no value"),
        (["report"], 2, "report needs TRACE"),
        (["doctor", "extra"], 2, "does not expect 'extra'"),
        (["record"], 125, "record needs -- COMMAND"),
        (["run", "--rign", "5s", "true"], 125, "Did you mean --ring?"),
    ],
)
def test_wrong_calls(gapscope, arguments, status, message):
    assert message in gapscope(*arguments, status=status).stderr


def test_errors_cannot_steer_the_terminal(gapscope):
    message = gapscope("\x1b]0;title\x07\u202e\n", status=2).stderr
    assert r"\x1b]0;title\x07\u202e\x0a" in message


def test_a_failed_write_is_an_error(build):
    with open("/dev/full", "w") as full:
        assert subprocess.run([build / "gapscope", "--help"], stdout=full).returncode == 2


@pytest.mark.parametrize(
    "line, expected",
    [
        ("gapscope re", ["record", "report"]),
        ("gapscope run --gr", ["--graph-nodes"]),
        ("gapscope record --out", ["--output"]),
        ("gapscope report --format p", ["perfetto"]),
        ("gapscope top --by s", ["sync"]),
        ("gapscope top --sort pe", ["peak"]),
        ("gapscope top --format f", ["folded"]),
        ("gapscope try --format p", []),
        ("gapscope try --only re", ["reuse"]),
        ("gapscope try --only graph,n", ["graph,no-wait"]),
        ("gapscope apply plan.yaml -- _gapscope_of", ["_gapscope_offer"]),
        ("gapscope ctl 12 st", ["start", "stop"]),
        ("gapscope run -- ./app --gr", []),
    ],
)
def test_completion(build, source, line, expected):
    script = """source "$1"; COMP_WORDS=($3); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _gapscope "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    arguments = [source / "packaging/completion/gapscope", build / "gapscope", line]
    offered = subprocess.check_output(["bash", "-c", script, "bash", *arguments], text=True)
    assert offered.split() == expected
