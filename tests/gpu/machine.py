"""Runs programs on the GPU, untraced or recorded. Each is run once, however many tests ask."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support.pairs import parse_output


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    trace: Path

    @property
    def output(self):
        assert self.status == 0, self.stderr
        return parse_output(self.stdout)

    @property
    def results(self):
        """What the program printed, but for its times."""
        return {key: value for key, value in self.output.items() if not key.endswith("_ns")}


class Machine:
    def __init__(self, command, library, build, folder):
        self.command, self.library, self.build, self.folder = command, library, build, folder
        self.samples = build / "samples"
        self.environment = {
            **{name: text for name, text in os.environ.items() if not name.startswith("GAPSCOPE_")},
            "XDG_CACHE_HOME": str(folder / "cache"),
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        }
        self.runs = {}

    def start(self, name, program, how, variables=None):
        """`how` is "untraced", "preload", or the command that records: "run" or "record"."""
        trace = self.folder / f"{name}.{how}"
        if trace in self.runs:
            return self.runs[trace]
        environment = self.environment | (variables or {})
        if how == "preload":
            environment |= {"LD_PRELOAD": str(self.library), "GAPSCOPE_OUTPUT": str(trace)}
        elif how != "untraced":
            program = [self.command, how, "-o", trace, "--", *program]
        done = subprocess.run(
            program, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=180
        )
        (self.folder / f"{trace.name}.txt").write_text(done.stdout + done.stderr)
        self.runs[trace] = Run(done.returncode, done.stdout, done.stderr, trace)
        return self.runs[trace]

    def sample(self, pair, form, how, wrap=list):
        program = wrap(pair.command(self.samples, form))
        return self.start(f"{pair.name}.{form}", program, how, pair.environment)

    def samples_at_once(self, jobs, most):
        """Starts sample(*job) for each job side by side: for checks that timing cannot upset."""
        with ThreadPoolExecutor(most) as pool:
            list(pool.map(lambda job: self.sample(*job), jobs))

    @cache
    def report(self, trace, *options):
        command = [self.command, "report", "--format", "json", *options, trace]
        return json.loads(subprocess.check_output(command, env=self.environment, timeout=60))

    def sample_report(self, pair, form):
        return self.report(self.sample(pair, form, "run").trace, *pair.report_options)
