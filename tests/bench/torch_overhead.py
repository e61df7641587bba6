"""How much eager PyTorch slows under gapscope and under torch.profiler.

The workloads are a small transformer's training step, and a token of Hugging Face's generate() on a
small Llama with random weights. Each mode runs in its own process, in turn. gapscope has Python
lines on, and torch.profiler has CUDA activities alone. The exit status is 1 if gapscope is slower.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bench.program_runs import parse_cpus, pin_family
from bench.scoreboard import print_table

MODES = ("untraced", "gapscope", "torch.profiler")
TOKENS = 8
WARM_UP = 3
READY = "ready for a turn\n"

Step = Callable[[], int]  # returns how many steps or tokens it did
Workload = Callable[[], Step]  # moves the model to the GPU
Times = dict[str, float]


def training() -> Workload:
    import torch

    layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4)
    optimizer = torch.optim.AdamW(model.parameters())

    def load() -> Step:
        model.cuda()
        batch = torch.rand(16, 64, 256, device="cuda")

        def step() -> int:
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
            return 1

        return step

    return load


def generate() -> Workload:
    import torch
    import transformers

    shape = transformers.LlamaConfig(
        num_hidden_layers=4,
        hidden_size=512,
        intermediate_size=1536,
        num_attention_heads=8,
        vocab_size=8192,
    )
    # In half precision, attention would spend the turn on a cuDNN plan for each length.
    model = transformers.LlamaForCausalLM(shape).eval()

    def load() -> Step:
        model.cuda()
        prompt = torch.arange(100, 148, device="cuda").unsqueeze(0)
        settings = dict(min_new_tokens=TOKENS, max_new_tokens=TOKENS, do_sample=False)
        mask = torch.ones_like(prompt)

        def step() -> int:
            text = model.generate(prompt, attention_mask=mask, pad_token_id=0, **settings)
            return text.shape[1] - prompt.shape[1]

        return step

    return load


WORKLOADS = {workload.__name__: workload for workload in (training, generate)}


def median_ns(step: Step, seconds: float) -> float:
    import torch

    def timed() -> float:
        began = time.perf_counter_ns()
        count = step()
        torch.cuda.synchronize()
        return (time.perf_counter_ns() - began) / count

    for _ in range(WARM_UP):
        timed()
    end = time.monotonic() + seconds
    times = [timed()]
    while time.monotonic() < end:
        times.append(timed())
    return statistics.median(times)


def measure(options: argparse.Namespace) -> None:
    """Imports, which take longest, come before the turn; the GPU is used only after it."""
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)
    workloads = {name: WORKLOADS[name]() for name in options.workloads}
    print(READY, end="", flush=True)
    if sys.stdin.readline():
        steps = {name: load() for name, load in workloads.items()}
        if options.measure == "torch.profiler":
            profiler = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
            profiler.start()
        times = {name: median_ns(step, options.seconds) for name, step in steps.items()}
        print(json.dumps(times), flush=True)
    # What a profiler does with its records afterwards is not measured.
    os._exit(0)


def start(options: argparse.Namespace, mode: str, trace: Path) -> "subprocess.Popen[str]":
    command = [sys.executable, "-m", "bench.torch_overhead", "--measure", mode]
    command += ["--seconds", str(options.seconds), "--workloads", *options.workloads]
    if mode == "gapscope":
        command = [options.gapscope, "record", "-o", str(trace), "--", *command]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def take_turn(options: argparse.Namespace, mode: str, process: "subprocess.Popen[str]") -> Times:
    """Empty where the run failed."""
    pin_family(process.pid, options.cpus)
    try:
        output = process.communicate("\n", timeout=120)[0]
    except subprocess.TimeoutExpired:
        process.terminate()
    if process.returncode != 0:
        print(f"{mode}: failed with status {process.returncode}", file=sys.stderr)
        return {}
    times: Times = json.loads(output.splitlines()[-1])
    print(f"{mode}:", *(f"{name} {ns / 1e6:.2f} ms" for name, ns in times.items()), file=sys.stderr)
    return times


def run_in_turn(options: argparse.Namespace) -> dict[str, list[Times]]:
    results: dict[str, list[Times]] = {mode: [] for mode in MODES}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as processes:
        traces = [Path(folder, str(number)) for number in range(options.runs)]
        turns = [(mode, start(options, mode, trace)) for trace in traces for mode in MODES]
        for _, process in turns:
            processes.enter_context(process)
        for mode, process in turns:
            if READY not in (process.stdout or []):
                raise SystemExit(f"The {mode} run ended before its turn.")
        for mode, process in turns:
            results[mode].append(take_turn(options, mode, process))
        if not all(any(trace.glob("*.gapscope")) for trace in traces):
            raise SystemExit("gapscope recorded nothing, so its times say nothing.")
    return results


def print_times(name: str, results: dict[str, list[Times]]) -> bool:
    """True if the target holds."""
    runs = {mode: [run[name] / 1e6 for run in results[mode] if run] for mode in MODES}
    medians = {mode: statistics.median(runs[mode] or [math.nan]) for mode in MODES}
    print_table(
        [name, "ms", "slower by", "each run"],
        [
            [
                mode,
                f"{medians[mode]:.2f}",
                f"{medians[mode] / medians['untraced'] - 1:.1%}",
                " ".join(f"{each:.2f}" for each in runs[mode]),
            ]
            for mode in MODES
        ],
    )
    holds = medians["gapscope"] <= medians["torch.profiler"]
    print(f"\nNo slower than under torch.profiler: {'holds' if holds else 'MISSED'}\n")
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--gapscope", default="gapscope", help="the command")
    add("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    add("--runs", type=int, default=5)
    add("--seconds", type=float, default=0.75, help="for which each run times each workload")
    add(
        "--cpus",
        type=parse_cpus,
        default=set(sorted(os.sched_getaffinity(0))[-4:]),
        metavar="LIST",
        help="those that a run has in its turn; by default the last four",
    )
    add("--measure", choices=MODES, help="time this process alone")
    options = parser.parse_args()
    if options.measure:
        measure(options)

    results = run_in_turn(options)
    held = [print_times(name, results) for name in options.workloads]
    return int(not all(held) or not all(run for runs in results.values() for run in runs))


if __name__ == "__main__":
    raise SystemExit(main())
