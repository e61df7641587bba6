"""What tracing costs: the same loops untraced, under gapscope and under nsys, in turn.

`timing` gives the cost of a launch, the slowdown of 100 us kernels and the longest of 15,000
frames. `threads` launches from four threads at full rate. `soak` launches for minutes under --ring.
"""

import argparse
import os
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from bench.scoreboard import print_table

Figures = dict[str, list[float]]
Target = tuple[str, float, float]  # what, the figure, and the most that it may be

MODES: dict[str, dict[str, str]] = {
    "gapscope": {},
    "light": {"GAPSCOPE_LIGHT": "1"},
    "paused": {"GAPSCOPE_PAUSED": "1"},
    "ring": {"GAPSCOPE_RING": "5s"},
}
WARM_UP_KERNELS = 2
MEGABYTE = 1e6


def run(options: argparse.Namespace, mode: str, parts: list[str]) -> Figures:
    """All that the program printed, and for a recording what the trace holds."""
    with tempfile.TemporaryDirectory() as folder:
        command, environment = [options.program, *parts], dict(os.environ)
        if mode == "nsys":
            flags = ["-t", "cuda", "-s", "none", "--cpuctxsw=none", "-o", f"{folder}/report"]
            command = [options.nsys, "profile", *flags, *command]
        elif mode in MODES:
            environment |= MODES[mode] | {"GAPSCOPE_OUTPUT": folder, "GAPSCOPE_CONFIG": os.devnull}
            environment["LD_PRELOAD"] = os.path.abspath(options.library)
        done = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, text=True, check=mode != "nsys"
        )
        figures: Figures = defaultdict(list)
        for name, _, value in (line.partition(" ") for line in done.stdout.splitlines()):
            if name.endswith(("_us", "_bytes", "_second")):
                figures[name].append(float(value))
        if mode in MODES:
            figures |= count_records(*Path(folder).glob("*.gapscope"))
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


def timing(options: argparse.Namespace) -> list[Target]:
    modes = ["untraced", "gapscope", "light", "paused"] + ["nsys"] * bool(options.nsys)
    runs: dict[str, Figures] = {mode: defaultdict(list) for mode in modes}
    for _ in range(options.runs):
        for mode in modes:
            parts = ["launch"] if mode in ("light", "paused") else ["launch", "long", "frames"]
            for name, values in run(options, mode, parts).items():
                runs[mode][name] += values

    def median(mode: str, name: str) -> float:
        return statistics.median(runs[mode][name] or [float("nan")])

    def added(mode: str) -> float:
        return median(mode, "launch_us") - median("untraced", "launch_us")

    def against(other: str, name: str) -> float:
        return median("gapscope", name) / median(other, name)

    names = ["launch_us", "long_kernel_us", "frame_p50_us", "frame_p999_us", "frame_max_us"]
    rows = [[mode, *(f"{median(mode, name):.2f}" for name in names)] for mode in modes]
    print_table(["mode", *names], [[cell.replace("nan", "") for cell in row] for row in rows])
    for mode in modes:
        if runs[mode]["frame_max_us"]:
            print(f"Longest frames, {mode}:", *runs[mode]["frame_max_us"])
    targets: list[Target] = [
        ("100 us kernels: slowdown in %", 100 * (against("untraced", "long_kernel_us") - 1), 1),
        ("longest frame, over untraced", against("untraced", "frame_max_us"), 2),
    ]
    if not options.nsys:
        print("There is no nsys here, so nothing is compared with it.")
        return targets
    return targets + [
        ("longest frame, over nsys's", against("nsys", "frame_max_us"), 0.2),
        ("added to a launch, over nsys's", added("gapscope") / added("nsys"), 1.25),
        ("the same with --light", added("light") / added("nsys"), 0.6),
        ("the same with --paused", added("paused") / added("nsys"), 0.15),
    ]


def threads(options: argparse.Namespace) -> list[Target]:
    figures = run(options, "gapscope", [f"threads={options.thread_launches}"])
    print(f"Four threads launched {figures['launches_per_second'][0]:,.0f} kernels a second.")
    missing = options.thread_launches // 4 * 4 + WARM_UP_KERNELS - figures["kernels"][0]
    return [
        ("four threads: kernels missing or untimed", abs(missing) + figures["untimed"][0], 0),
        ("four threads: holes", figures["holes"][0], 0),
    ]


def soak(options: argparse.Namespace) -> list[Target]:
    untraced = run(options, "untraced", ["soak=100000"])
    ring = run(options, "ring", [f"soak={options.soak_launches}"])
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


def main() -> int:
    parts = {part.__name__: part for part in (timing, threads, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", required=True, help="libgapscope.so")
    parser.add_argument("--program", required=True, help="launches.cu, built")
    parser.add_argument("--nsys", default=shutil.which("nsys"))
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--thread-launches", type=int, default=1_000_000)
    parser.add_argument("--soak-launches", type=int, default=20_000_000)
    options = parser.parse_args()
    targets = [target for part in options.parts for target in parts[part](options)]
    rows = [
        [what, f"{figure:.3g}", f"{most:g}", "holds" if figure <= most else "MISSED"]
        for what, figure, most in targets
    ]
    print_table(["target", "measured", "at most", ""], rows)
    return int(any(row[-1] != "holds" for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
