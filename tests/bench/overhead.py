"""What tracing costs: the same loops untraced, under gapscope and under nsys, in turn.

`timing` gives the cost of a launch, of a call that is not recorded, of a launch with a sync and of
a small upload, the slowdown of 100 us kernels and the longest of 15,000 frames. `calls` gives the
cost of each kind of call. `threads` launches from four threads at full rate. `soak` launches for
minutes under --ring.
"""

import argparse
import math
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from bench.program_runs import parse_cpus
from bench.scoreboard import print_table

Figures = dict[str, list[float]]
Target = tuple[str, float, float]  # what, the figure, and the most that it may be

MODES: dict[str, dict[str, str]] = {
    "gapscope": {},
    "light": {"GAPSCOPE_LIGHT": "1"},
    "paused": {"GAPSCOPE_PAUSED": "1"},
    "ring": {"GAPSCOPE_RING": "5s"},
}
LOOPS = ["launch", "ignored", "sync", "copies", "long", "frames"]
WARM_UP_KERNELS = 2
MEGABYTE = 1e6


def run(options: argparse.Namespace, mode: str, parts: list[str], count: bool = True) -> Figures:
    """All that the program printed, and with `count` what its trace holds."""
    recorders = {name: v | {"LD_PRELOAD": options.library} for name, v in MODES.items()}
    recorders |= options.also
    with tempfile.TemporaryDirectory() as folder:
        command, environment = [options.program, *parts], dict(os.environ)
        if mode == "nsys":
            flags = ["-t", "cuda", "-s", "none", "--cpuctxsw=none", "-o", f"{folder}/report"]
            command = [options.nsys, "profile", *flags, *command]
        elif mode in recorders:
            environment |= {"GAPSCOPE_OUTPUT": folder, "GAPSCOPE_CONFIG": os.devnull}
            environment |= recorders[mode]
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)
        figures: Figures = defaultdict(list)
        for name, _, value in (line.partition(" ") for line in done.stdout.splitlines()):
            if name.endswith(("_us", "_bytes", "_second")):
                figures[name].append(float(value))
        traces = list(Path(folder).glob("*.gapscope"))
        # nsys fails where it cannot make its report, which is not needed.
        if (done.returncode and mode != "nsys") or not figures or (mode in MODES and not traces):
            print(f"{mode}: status {done.returncode}, {len(traces)} traces", file=sys.stderr)
            options.failed_runs += 1
        if count and len(traces) == 1:
            figures |= count_records(traces[0])
    return figures


def count_records(trace: Path) -> Figures:
    queries = {
        "kernels": "SELECT count(*) FROM gpu_ops",
        "untimed": "SELECT count(*) FROM gpu_ops WHERE end_ns <= start_ns",
        "holes": "SELECT count(*) FROM holes WHERE reason != 'paused'",
        "last_kernel_ns": "SELECT coalesce(max(end_ns), 0) FROM gpu_ops",
        "last_call_ns": "SELECT coalesce(max(end_ns), 0) FROM api_calls",
    }
    with closing(sqlite3.connect(trace)) as database:
        return {name: list(database.execute(sql).fetchone()) for name, sql in queries.items()}


class Turns:
    """Runs the modes in turn, each with its parts of the program."""

    def __init__(self, options: argparse.Namespace, parts: dict[str, list[str]]) -> None:
        self.runs: dict[str, Figures] = defaultdict(lambda: defaultdict(list))
        for _ in range(options.runs):
            for mode in filter(parts.get, parts):
                for name, values in run(options, mode, parts[mode], count=False).items():
                    self.runs[mode][name] += values
        self.modes = list(self.runs)
        self.names = list(dict.fromkeys(name for each in self.runs.values() for name in each))

    def median(self, mode: str, name: str) -> float:
        return statistics.median(self.runs[mode][name] or [math.nan])

    def added(self, mode: str, name: str) -> float:
        return self.median(mode, name) - self.median("untraced", name)

    def cell(self, mode: str, name: str) -> str:
        text = f"{self.median(mode, name):.2f}".replace("nan", "")
        added = self.added(mode, name)
        return text if mode == "untraced" or math.isnan(added) else f"{text} ({added:+.2f})"

    def print(self) -> None:
        rows = [[name[:-3], *(self.cell(m, name) for m in self.modes)] for name in self.names]
        print_table(["us (added)", *self.modes], rows)


def chosen_modes(options: argparse.Namespace, usual: list[str]) -> list[str]:
    return list(dict.fromkeys(["untraced", *(options.modes or usual), *options.also]))


def timing(options: argparse.Namespace) -> list[Target]:
    modes = chosen_modes(options, ["gapscope", "light", "paused"] + ["nsys"] * bool(options.nsys))
    brief = [loop for loop in options.loops if loop in ("launch", "ignored")]
    turns = Turns(options, {m: brief if m in ("light", "paused") else options.loops for m in modes})
    turns.print()
    for name in ("launch_us", "frame_max_us"):
        for mode in modes:
            if turns.runs[mode][name]:
                print(f"{name} of each run, {mode}:", *turns.runs[mode][name])
    if "nsys" not in modes:
        print("nsys did not run, so nothing is compared with it.")

    def against(other: str, name: str) -> float:
        return turns.median("gapscope", name) / turns.median(other, name)

    def over_nsys(mode: str) -> float:
        return turns.added(mode, "launch_us") / max(turns.added("nsys", "launch_us"), 1e-9)

    targets: list[Target] = [
        ("100 us kernels: slowdown in %", 100 * (against("untraced", "long_kernel_us") - 1), 1),
        ("longest frame, over untraced", against("untraced", "frame_max_us"), 2),
        ("added to an ignored call, us", turns.added("gapscope", "ignored_us"), 0.05),
        ("longest frame, over nsys's", against("nsys", "frame_max_us"), 0.2),
        ("added to a launch, over nsys's", over_nsys("gapscope"), 1.1),
        ("the same with --light", over_nsys("light"), 0.6),
        ("the same with --paused", over_nsys("paused"), 0.15),
    ]
    # A figure is missing where its mode or loop was not chosen, or where a run failed.
    return [target for target in targets if not math.isnan(target[1])]


def calls(options: argparse.Namespace) -> list[Target]:
    Turns(options, dict.fromkeys(chosen_modes(options, ["gapscope"]), ["calls"])).print()
    return []


def threads(options: argparse.Namespace) -> list[Target]:
    figures = run(options, "gapscope", [f"threads={options.thread_launches}"])
    if not figures["launches_per_second"] or not figures["kernels"]:
        return []
    print(f"Four threads launched {figures['launches_per_second'][0]:,.0f} kernels a second.")
    missing = options.thread_launches // 4 * 4 + WARM_UP_KERNELS - figures["kernels"][0]
    return [
        ("four threads: kernels missing or untimed", abs(missing) + figures["untimed"][0], 0),
        ("four threads: holes", figures["holes"][0], 0),
    ]


def soak(options: argparse.Namespace) -> list[Target]:
    untraced = run(options, "untraced", ["soak=100000"])
    ring = run(options, "ring", [f"soak={options.soak_launches}"])
    if not untraced["host_bytes"] or len(ring["host_bytes"]) < 10 or not ring["kernels"]:
        return []
    for name in ("host_bytes", "gpu_bytes", "disk_bytes"):
        print(f"{name} in MB, by tenths:", *(f"{size / MEGABYTE:.1f}" for size in ring[name]))
    print(f"The ring saved {ring['kernels'][0]:,} kernels.")

    def growth(name: str) -> float:
        """From when the ring has filled."""
        return (ring[name][-1] - ring[name][2]) / MEGABYTE

    added = (max(ring["host_bytes"]) - max(untraced["host_bytes"])) / MEGABYTE
    behind = abs(ring["last_call_ns"][0] - ring["last_kernel_ns"][0]) / 1e6
    return [
        ("ring: host memory added, MB", added, 64),
        ("ring: growth of host memory, MB", growth("host_bytes"), 2),
        ("ring: growth of GPU memory, MB", growth("gpu_bytes"), 2),
        ("ring: growth on disk, MB", growth("disk_bytes"), 0.1),
        ("ring: untimed kernels and holes", ring["untimed"][0] + ring["holes"][0], 0),
        ("ring: ms from the last kernel to the last call", behind, 10),
    ]


def existing(path: str) -> str:
    if not os.path.isfile(path):
        raise argparse.ArgumentTypeError(f"there is no file {path}")
    return os.path.abspath(path)


def runnable(command: str) -> str:
    if not shutil.which(command):
        raise argparse.ArgumentTypeError(f"cannot run {command}")
    return command


def other_recorder(text: str) -> tuple[str, dict[str, str]]:
    settings = [part.partition("=") for part in text.split(",")]
    if not all(name and equals for name, equals, _ in settings):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=LIBRARY[,VARIABLE=VALUE]...")
    (mode, _, library), *variables = settings
    if mode in (*MODES, "untraced", "nsys"):
        raise argparse.ArgumentTypeError(f"{mode} is a mode already: choose another name")
    return mode, {"LD_PRELOAD": existing(library)} | {name: value for name, _, value in variables}


def main() -> int:
    parts = {part.__name__: part for part in (timing, calls, threads, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--library", type=existing, required=True, help="libgapscope.so")
    add("--program", type=existing, required=True, help="launches.cu, built")
    add("--nsys", type=runnable, default=shutil.which("nsys"))
    add("--parts", nargs="+", choices=parts, default=list(parts))
    add("--loops", nargs="+", choices=LOOPS, default=LOOPS, help="those that `timing` runs")
    add(
        "--modes",
        nargs="+",
        choices=["untraced", *MODES, "nsys"],
        help="those that `timing` and `calls` compare with untraced",
    )
    add(
        "--also",
        type=other_recorder,
        action="append",
        default=[],
        metavar="NAME=LIBRARY[,VARIABLE=VALUE]...",
        help="one more mode: a library to preload, and its variables",
    )
    add("--cpus", type=parse_cpus, metavar="LIST", help="pin every run, as in 4-7")
    add("--runs", type=int, default=5)
    add("--thread-launches", type=int, default=1_000_000)
    add("--soak-launches", type=int, default=20_000_000)
    options = parser.parse_args()
    options.also, options.failed_runs = dict(options.also), 0
    if "nsys" in (options.modes or []) and not options.nsys:
        parser.error("nsys is not on PATH: name it with --nsys")
    if options.cpus:
        os.sched_setaffinity(0, options.cpus)
    targets = [target for part in options.parts for target in parts[part](options)]
    targets.append(("runs that failed", options.failed_runs, 0))
    rows = [
        [what, f"{figure:.3g}", f"{most:g}", "holds" if figure <= most else "MISSED"]
        for what, figure, most in targets
    ]
    print_table(["target", "measured", "at most", ""], rows)
    return int(any(row[-1] != "holds" for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
