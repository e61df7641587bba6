"""The benchmark of `gapscope try` and `gapscope apply`.

`collect PART FOLDER` needs a GPU, and adds to FOLDER/PART.jsonl as each job ends. Its exit status
is 1 if any is unfinished. `score FOLDER...` prints Markdown tables of all parts that it finds, and
its exit status is 1 if a target is missed or a job is unfinished. The parts:
"""

import argparse
import math
import os
import shutil
import signal
import tempfile
import time
from pathlib import Path

from bench import trial_cost, trial_frameworks, trial_pairs, trial_programs
from bench.accuracy import CORES
from bench.program_packs import pack
from bench.program_runs import parse_cpus
from bench.programs import UsageError, count, select
from bench.trial_reports import print_targets
from bench.trial_runs import Bench, load, perform_all

PARTS = {
    "pairs": trial_pairs,
    "programs": trial_programs,
    "cost": trial_cost,
    "frameworks": trial_frameworks,
}


def deal_cores(cpus: set[int] | None, lanes: int) -> list[set[int]]:
    """The cost of a launch depends on the core that makes it, so a job's runs share a few."""
    allowed = os.sched_getaffinity(0)
    cores = sorted(cpus & allowed) if cpus else sorted(allowed)[-CORES * lanes:]
    if not (each := len(cores) // lanes):
        raise UsageError(f"{len(cores)} cores are too few for {lanes} lanes. Give fewer --lanes.")
    return [set(cores[lane * each:(lane + 1) * each]) for lane in range(lanes)]


def collect(options: argparse.Namespace) -> int:
    if not (command := shutil.which(options.gapscope)):
        raise UsageError(f"cannot run {options.gapscope}. Name the command with --gapscope.")
    options.gapscope = Path(command).resolve()
    if options.part == "cost" and options.lanes > 1:
        raise UsageError("cost needs the GPU to itself. Leave out --lanes.")
    listed = PARTS[options.part].jobs(options)
    jobs = {name: listed[name] for name in select(list(listed), options.only)}
    lanes = deal_cores(options.cpus, options.lanes)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        options.scratch = Path(temporary)
        traces = options.scratch / "traces" if options.pack else None
        if traces:
            traces.mkdir()
            options.pack.mkdir(parents=True, exist_ok=True)
        bench = Bench(options, traces, time.monotonic() + options.budget)
        unfinished = perform_all(bench, jobs, lanes, options.folder / f"{options.part}.jsonl")
        if traces:
            pack(traces, options.pack)
    return int(unfinished > 0)


def score(options: argparse.Namespace) -> int:
    verdicts = []
    for name, part in PARTS.items():
        paths = [path for folder in options.folders for path in folder.glob(f"{name}.jsonl")]
        if not (results := load(paths)):
            continue
        print(f"## {name.capitalize()}\n")
        finished = [result for result in results if "unfinished" not in result]
        targets = part.score(finished) if finished else []
        if left := [f"{r['name']} ({r['unfinished']})" for r in results if "unfinished" in r]:
            targets.append(("unfinished", ", ".join(left), False))
        if (lanes := max(result["lanes"] for result in results)) > 1:
            targets.append(("jobs that ran side by side", str(lanes), None))
        verdicts.append(print_targets(targets))
        print()
    if not verdicts:
        raise UsageError(f"{options.folders[0]} holds no results. Run `collect` first.")
    return int(not all(verdicts))


def absolute(text: str) -> Path:
    return Path(text).absolute()


def make_parser() -> argparse.ArgumentParser:
    parts = "".join(f"\n{name}: {part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        prog="bench.trial",
        description=f"{__doc__}{parts}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("score").add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    add = actions.add_parser("collect").add_argument
    add("part", choices=PARTS)
    add("folder", type=Path)
    add("--gapscope", default="gapscope", help="the command")
    add("--samples", type=absolute, default="build/samples", help="the built samples")
    add("--launches", type=absolute, default="build/tests/bench/trial_launches", help="for cost")
    add("--list", type=absolute, metavar="FILE", help="for programs: NAME: COMMAND, in plain words")
    add("--only", metavar="NAME,...", help="these jobs alone")
    add("--runs", type=count, default=3, metavar="N", help="for try, and of a pair's forms (3)")
    add("--turns", type=count, metavar="N", help="runs without and with a plan (--runs; cost: 7)")
    add("--timeout", type=count, default=15, metavar="SECONDS", help="for a short run (15)")
    add("--budget", type=count, default=math.inf, metavar="SECONDS", help="for all runs together")
    add("--cpus", type=parse_cpus, metavar="LIST", help=f"as in 0,4-7; by default {CORES} a lane")
    add("--lanes", type=count, default=1, metavar="N", help="jobs at once, which adds noise")
    add("--pack", type=Path, metavar="DIR", help="keep the recordings there, compressed")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    try:
        return collect(options) if options.action == "collect" else score(options)
    except (UsageError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    raise SystemExit(main())
