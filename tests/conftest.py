"""Fixtures for every test of the built programs. GAPSCOPE_BUILD names the build folder."""

import itertools
import json
import os
import signal
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GAPSCOPE_BUILD", SOURCE / "build")).resolve()


@pytest.fixture(scope="session", autouse=True)
def default_signals():
    """A background job or nohup starts with these ignored, and its children would inherit that."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@pytest.fixture(scope="session")
def source():
    """The top of the source tree."""
    return SOURCE


@pytest.fixture(scope="session")
def build():
    """The build folder."""
    if not (BUILD / "gapscope").exists():
        pytest.exit(f"{BUILD}/gapscope is missing: run ./bootstrap, or set GAPSCOPE_BUILD")
    return BUILD


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test works in an empty folder, with none of the user's settings or cached costs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    for name in list(os.environ):
        if name.startswith(("GAPSCOPE_", "SLURM_", "OMPI_", "PMI")) or name == "RANK":
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def gapscope(build):
    """gapscope("report", path, status=0, env={...}) runs the command and returns its
    CompletedProcess. It fails the test on any other exit status, unless status is None."""

    def run(*arguments, status=0, env=None, **options):
        done = subprocess.run(
            [build / "gapscope", *map(str, arguments)],
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            **options,
        )
        # A sanitizer's status can equal an expected one, and `run` hides that of its report.
        assert not re.search(r"ERROR: \w+Sanitizer|: runtime error: ", done.stderr), done.stderr
        assert status is None or done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def analyse(gapscope):
    """Writes a simulated program's trace and returns its JSON report."""
    names = (f"trace-{number}.gapscope" for number in itertools.count())

    def run(program, *options, shuffle=None):
        trace = program.write(next(names), shuffle)
        return json.loads(gapscope("report", "--format", "json", *options, trace).stdout)

    return run
