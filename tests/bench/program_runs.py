"""Runs shell commands, traced or not, and leaves what happened in a folder for each run."""

import fcntl
import json
import os
import signal
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench.slowdown import trim_log

GRACE_S = 2
QUIET_S = 0.2
QUIET_TICKS = 3  # of processor time in that while
LONGEST_SETTLING_S = 20


@dataclass
class Setup:
    gapscope: Path
    stopwatch: Path | None
    directory: Path
    timeout: float
    cpus: set[int] | None
    hold_late: bool


def parse_cpus(text: str) -> set[int]:
    """As in 0,4-7."""
    bounds = [part.split("-", 1) for part in text.split(",")]
    cpus = {cpu for ends in bounds for cpu in range(int(ends[0]), int(ends[-1]) + 1)}
    if not cpus & os.sched_getaffinity(0):
        raise ValueError(text)
    return cpus


@contextmanager
def pinned(cpus: set[int] | None) -> Iterator[None]:
    """Pins the calling thread, and so the processes that it starts."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cpus or before)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def processor_ticks(roots: Sequence[int]) -> dict[int, int]:
    """Of these processes and all their descendants, by pid."""
    ticks, children = {}, defaultdict(list)
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (stat / "stat").read_bytes().rpartition(b")")[2].split()
            ticks[int(stat.name)] = int(fields[11]) + int(fields[12])
            children[int(fields[1])].append(int(stat.name))
    family = list(roots)
    for pid in family:
        family += children[pid]
    return {pid: ticks.get(pid, 0) for pid in family}


def pin_family(root: int, cpus: set[int]) -> None:
    for pid in processor_ticks([root]):
        with suppress(OSError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                os.sched_setaffinity(int(thread), cpus)


def prepend(environment: dict[str, str], name: str, value: str) -> None:
    environment[name] = ":".join(filter(None, [value, environment.get(name)]))


class Run:
    def __init__(self, setup: Setup, command: str, folder: Path, traced: bool) -> None:
        self.setup, self.command, self.folder, self.traced = setup, command, folder, traced
        self.process: subprocess.Popen[bytes] | None = None
        self.gate: int | None = None
        self.timed_out = False

    def start(self, held: bool = False) -> None:
        """All processes of a held run stop where they start CUDA, until finish()."""
        self.folder.mkdir(parents=True)
        words = ["sh", "-c", self.command]
        if self.traced:
            words = [str(self.setup.gapscope), "record", "-o", f"{self.folder}/trace", "--", *words]
        environment = dict(os.environ)
        if self.setup.stopwatch:
            prepend(environment, "LD_PRELOAD", str(self.setup.stopwatch))
            prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0")
            environment["STOPWATCH_FOLDER"] = str(self.folder)
        if held:
            environment["STOPWATCH_GATE"] = str(self.folder / "gate")
            environment |= {"STOPWATCH_LATE": "1"} if self.setup.hold_late else {}
            self.gate = os.open(self.folder / "gate", os.O_CREAT | os.O_RDWR, 0o644)
            fcntl.flock(self.gate, fcntl.LOCK_EX)
        with (
            open(self.folder / "stdout", "wb") as stdout,
            open(self.folder / "stderr", "wb") as stderr,
            pinned(None if held else self.setup.cpus),
        ):
            self.process = subprocess.Popen(
                words,
                cwd=self.setup.directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def is_parked(self) -> bool:
        return any(self.folder.glob("*.events"))

    def send(self, number: int) -> None:
        assert self.process
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def stop(self) -> None:
        """A launcher gets the time to end those of its workers that have left the group."""
        if self.process and self.is_running:
            self.timed_out = True
            self.send(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(GRACE_S)
            self.send(signal.SIGKILL)

    def finish(self) -> None:
        assert self.process
        if self.gate is not None:
            if self.setup.cpus and self.is_running:
                pin_family(self.process.pid, self.setup.cpus)
            os.close(self.gate)
        began = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(self.setup.timeout)
        self.stop()
        status = self.process.wait()
        wall_s = time.monotonic() - began
        for log in self.folder.glob("*.events"):
            trim_log(log)
        # A shell that outlives its command reports a signal as 128 and its number.
        ending = "timeout" if self.timed_out else str(status if status >= 0 else 128 - status)
        (self.folder / "run.json").write_text(json.dumps({"status": ending, "wall_s": wall_s}))

    def run(self) -> None:
        self.start()
        self.finish()


def park(runs: Sequence[Run]) -> None:
    """Starts the runs together, and returns once all wait to start CUDA or have ended."""
    for run in runs:
        run.start(held=True)
    limit = time.monotonic() + runs[0].setup.timeout
    while late := [run for run in runs if run.is_running and not run.is_parked]:
        time.sleep(0.05)
        if time.monotonic() > limit:
            for run in late:
                run.stop()

    # A command's other processes may still be on their way.
    roots = [run.process.pid for run in runs if run.process and run.is_running]
    limit = time.monotonic() + LONGEST_SETTLING_S
    while time.monotonic() < limit:
        before = sum(processor_ticks(roots).values())
        time.sleep(QUIET_S)
        if abs(sum(processor_ticks(roots).values()) - before) <= QUIET_TICKS:
            break
