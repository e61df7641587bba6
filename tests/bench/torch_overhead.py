"""How much a small eager PyTorch training step slows under gapscope and under torch.profiler.

Each mode runs in its own process, in turn. gapscope has Python lines on, and torch.profiler has
CUDA activities alone.
"""

import argparse
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time

from bench.scoreboard import print_table

MODES = ("untraced", "gapscope", "torch.profiler")
WARM_UP = 15
STEPS = 60


def median_step_ns(profiled: bool) -> float:
    import torch

    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.rand(16, 64, 256, device="cuda")
    profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
    times = []
    with profiler if profiled else contextlib.nullcontext():
        for _ in range(WARM_UP + STEPS):
            start = time.perf_counter_ns()
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
            torch.cuda.synchronize()
            times.append(time.perf_counter_ns() - start)
    return statistics.median(times[WARM_UP:])


def run_mode(mode: str, gapscope: str) -> float:
    command = [sys.executable, "-m", "bench.torch_overhead", "--measure", mode]
    with tempfile.TemporaryDirectory() as folder:
        if mode == "gapscope":
            command = [gapscope, "record", "-o", f"{folder}/trace", "--", *command]
        return float(subprocess.check_output(command, timeout=120))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gapscope", default="gapscope", help="the command")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--measure", choices=MODES, help="time this process alone")
    options = parser.parse_args()
    if options.measure:
        print(median_step_ns(profiled=options.measure == "torch.profiler"))
        return

    runs = [{mode: run_mode(mode, options.gapscope) for mode in MODES} for _ in range(options.runs)]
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
