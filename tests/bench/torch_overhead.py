"""How much a small eager PyTorch training step slows under gapscope and under torch.profiler.

Each mode runs in its own process, in turn. gapscope has Python lines on, and torch.profiler has
CUDA activities alone.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

from bench.scoreboard import print_table

MODES = ("untraced", "gapscope", "torch.profiler")
WARM_UP = 15
STEPS = 60


def measure(profiled: bool) -> None:
    """Imports, which take longest, come before the turn; CUDA starts only after it."""
    import torch

    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4)
    optimizer = torch.optim.AdamW(model.parameters())
    print("ready", flush=True)
    input()
    model.cuda()
    batch = torch.rand(16, 64, 256, device="cuda")
    if profiled:
        torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]).start()
    times = []
    for _ in range(WARM_UP + STEPS):
        start = time.perf_counter_ns()
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()
        times.append(time.perf_counter_ns() - start)
    print(statistics.median(times[WARM_UP:]), flush=True)
    # What a profiler does with its records afterwards is not measured.
    os._exit(0)


def start(mode: str, gapscope: str, trace: str) -> "subprocess.Popen[str]":
    command = [sys.executable, "-m", "bench.torch_overhead", "--measure", mode]
    if mode == "gapscope":
        command = [gapscope, "record", "-o", trace, "--", *command]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def take_turn(mode: str, process: "subprocess.Popen[str]") -> float:
    step_ns = float(process.communicate("\n", timeout=120)[0])
    print(f"{mode}: {step_ns / 1e6:.2f} ms", file=sys.stderr)
    return step_ns


def run_in_turn(gapscope: str, count: int) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        runs = [{m: start(m, gapscope, f"{folder}/{n}") for m in MODES} for n in range(count)]
        for run in runs:
            for process in run.values():
                assert process.stdout and process.stdout.readline() == "ready\n"
        return [{mode: take_turn(mode, process) for mode, process in run.items()} for run in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gapscope", default="gapscope", help="the command")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--measure", choices=MODES, help="time this process alone")
    options = parser.parse_args()
    if options.measure:
        measure(profiled=options.measure == "torch.profiler")

    runs = run_in_turn(options.gapscope, options.runs)
    medians = {mode: statistics.median(run[mode] for run in runs) for mode in MODES}
    print_table(
        ["", "step, ms", "slower by", "each run"],
        [
            [
                mode,
                f"{medians[mode] / 1e6:.2f}",
                f"{medians[mode] / medians['untraced'] - 1:.1%}",
                " ".join(f"{run[mode] / 1e6:.2f}" for run in runs),
            ]
            for mode in MODES
        ],
    )


if __name__ == "__main__":
    main()
