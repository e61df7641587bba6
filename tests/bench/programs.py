"""Runs a list of programs untraced and traced, and says whether tracing harmed or misjudged any.

The list has one program a line, as `NAME: COMMAND` or just `COMMAND`; lines that start with # are
comments. `sh -c` runs each in the list's folder. The exit status is 1 if a program ended
differently, timed out or lost records.

`real` is the slowdown of the report's main loop, timed by stopwatch.c in both runs, and `stated` is
the report's estimate of it. A row is `off` where they are over 10 points apart. The marks:
  paced              the times are the iterations' latencies, without the pauses
  counts differ      the runs made different numbers of calls, so the times are for each call
  no wait            no call waits for the loop's work, so the times are the host's alone
  mostly other work  the calls at the loop's ends wait longer for other work than the loop takes
  wall time          of the whole command, start-up and the storing of source lines included
  not calibrated     `gapscope calibrate` had not run on the machine
"""

import argparse
import json
import multiprocessing
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Generator, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from bench.program_packs import PATTERN, pack, unpack
from bench.program_runs import Run, Setup, park, parse_cpus
from bench.program_scores import HEAD, Score, finished, judge
from bench.scoreboard import print_table

STOPWATCH = "tests/bench/libgapscope-stopwatch.so"


class UsageError(Exception):
    pass


def read_list(path: Path) -> dict[str, str]:
    """The commands by name."""
    try:
        lines = path.read_text(encoding="utf-8").split("\n")
    except OSError as error:
        raise UsageError(f"cannot read the list {path}: {error.strerror}.") from None
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text. Give a list of commands.") from None
    programs: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        named = re.fullmatch(r"([\w.+/-]+):(?:\s+(.*))?", line)
        name, command = named.groups() if named else (" ".join(line.split()), line)
        if not line.replace("\t", " ").isprintable():
            raise UsageError(f"{path}:{number}: the line has a control character. Remove it.")
        if not command or command.startswith("#"):
            raise UsageError(f"{path}:{number}: {name} has no command. Write NAME: COMMAND.")
        if name in programs:
            raise UsageError(f"{path}:{number}: {name} is listed twice. Give each its own name.")
        programs[name] = command
    if not programs:
        raise UsageError(f"{path} lists no program. Write one on each line, as NAME: COMMAND.")
    return programs


def select(names: list[str], only: str | None) -> list[str]:
    wanted = only.split(",") if only else names
    if unknown := [name for name in wanted if name not in names]:
        raise UsageError(f"there is no program {unknown[0]!r}. There are: {', '.join(names)}.")
    return [name for name in names if name in wanted]


def plan(options: argparse.Namespace, top: Path) -> list[Run]:
    programs = read_list(options.list)
    stopwatch = None
    if options.jobs == 1 and (not options.repeat or options.overlap > 1):
        stopwatch = (options.stopwatch or options.gapscope.parent / STOPWATCH).resolve()
        if not stopwatch.is_file():
            raise UsageError(f"{stopwatch} is missing. Make {STOPWATCH}, or give --stopwatch.")
        if re.search("[ :]", str(stopwatch)):
            raise UsageError(f"LD_PRELOAD cannot hold the space or colon in {stopwatch}. Move it.")
    late = options.hold_at == "context"
    setup = Setup(
        options.gapscope, stopwatch, options.list.parent, options.timeout, options.cpus, late
    )
    runs = []
    for number, name in enumerate(select(list(programs), options.only), 1):
        folder = top / f"{number:04}-{re.sub(r'[^A-Za-z0-9_.-]+', '_', name)[:40]}"
        folder.mkdir(parents=True)
        (folder / "program.json").write_text(json.dumps({"name": name, "command": programs[name]}))
        for turn in range(1, 1 + (options.repeat or options.runs)):
            for mode in ["traced"] if options.repeat else ["untraced", "traced"]:
                runs.append(Run(setup, programs[name], folder / f"{mode}-{turn}", mode == "traced"))
    return runs


def execute(runs: list[Run], options: argparse.Namespace) -> Generator[list[Path], None, None]:
    """Yields the programs that have ended, at times when no timed run is under way."""
    pending = list(dict.fromkeys(run.folder.parent for run in runs))

    def ended(done: int) -> list[Path]:
        count = pending.index(runs[done].folder.parent) if done < len(runs) else len(pending)
        return [pending.pop(0) for _ in range(count)]

    pool = ThreadPoolExecutor(options.jobs)
    try:
        if options.jobs > 1:
            for done, _ in enumerate(pool.map(Run.run, runs), 1):
                yield ended(done)
        else:
            for first in range(0, len(runs), options.overlap):
                batch = runs[first:first + options.overlap]
                if options.overlap > 1:
                    park(batch)
                else:
                    batch[0].start()
                for run in batch:
                    run.finish()
                yield ended(first + len(batch))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for run in runs:
            run.stop()


def score(programs: list[Path], gapscope: Path) -> Iterator[Score]:
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        jobs = {
            program: [pool.submit(judge, gapscope, run) for run in finished(program, "traced")]
            for program in programs
        }
        for program, runs in jobs.items():
            yield Score(program, [run.result() for run in runs])


def print_scores(groups: Iterator[list[Path]], gapscope: Path) -> int:
    print_table(HEAD, [])
    scores = []
    for programs in filter(None, groups):
        for each in score(programs, gapscope):
            print("| " + " | ".join(each.cells()) + " |", flush=True)
            scores.append(each)
    passed = sum(each.passed for each in scores)
    print(f"\n{passed} of {len(scores)} programs ended alike with nothing lost.")
    if loops := [each.is_close for each in scores if each.has_loop]:
        print(f"{sum(loops)} of {len(loops)} with a loop state their slowdown within 10 points.")
    return int(passed < len(scores))


def rescore(options: argparse.Namespace, temporary: Path) -> int:
    unpack(options.rescore, temporary)
    kept = {
        json.loads(path.read_text())["name"]: path.parent
        for top in (options.rescore, temporary)
        for path in sorted(top.glob("*/program.json"))
        if finished(path.parent, "traced")
    }
    if not kept:
        raise UsageError(f"{options.rescore} holds no runs. Name a folder of --keep or --pack.")
    programs = [kept[name] for name in select(list(kept), options.only)]
    return print_scores(iter([programs]), options.gapscope)


def check(options: argparse.Namespace, top: Path) -> int:
    if top.exists() and (not top.is_dir() or any(top.iterdir())):
        raise UsageError(f"{top} is not an empty folder. Remove it, or give --keep another.")
    if options.pack:
        if any(options.pack.glob(PATTERN)):
            raise UsageError(f"{options.pack} holds packed runs. Give --pack another folder.")
        if options.pack.resolve().is_relative_to(top.resolve()):
            raise UsageError(f"{options.pack} is within {top}. Give --pack another folder.")
        options.pack.mkdir(parents=True, exist_ok=True)
    groups = execute(plan(options, top.resolve()), options)
    try:
        if options.score == "each":
            return print_scores(groups, options.gapscope)
        programs = []
        for program in (program for group in groups for program in group):
            print(f"{program.name} has ended.", file=sys.stderr)
            programs.append(program)
        return 0 if options.score == "never" else print_scores(iter([programs]), options.gapscope)
    finally:
        groups.close()
        if options.pack:
            pack(top, options.pack)


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench.programs", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    source, add = parser.add_mutually_exclusive_group(required=True), parser.add_argument
    source.add_argument("list", nargs="?", type=Path)
    source.add_argument("--rescore", type=Path, metavar="DIR", help="judge kept runs, with no GPU")
    add("--gapscope", default="gapscope", help="the command")
    add("--stopwatch", type=Path, help=f"by default {STOPWATCH} beside the command")
    add("--only", metavar="NAME,...", help="these programs alone")
    add("--timeout", type=count, default=300, metavar="SECONDS", help="for each run (300)")
    add("--cpus", type=parse_cpus, metavar="LIST", help="pin the programs, as in 0,4-7")
    add("--keep", type=Path, metavar="DIR", help="keep the traces, outputs and timings there")
    add("--pack", type=Path, metavar="DIR", help="the same, in compressed files of up to 16 MB")
    add(
        "--score",
        choices=["each", "last", "never"],
        default="each",
        help="make the reports as each program ends, all at once at the end, or not at all",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--runs", type=count, default=1, metavar="N", help="untraced and traced runs, in turn")
    add("--repeat", type=count, metavar="N", help="traced runs only, which must all succeed")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--jobs", type=count, default=1, metavar="N", help="runs at once; nothing is timed")
    add(
        "--overlap",
        type=count,
        default=1,
        metavar="N",
        help="start N runs at once, and hold each at the start of CUDA until its turn;\n"
        "--cpus applies from then on",
    )
    parser.add_argument(
        "--hold-at",
        choices=["init", "context"],
        default="init",
        help="for --overlap: at cuInit, or at the first context, if an import calls cuInit",
    )
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not (command := shutil.which(options.gapscope)):
            raise UsageError(f"cannot run {options.gapscope}. Name the command with --gapscope.")
        options.gapscope = Path(command).resolve()
        if options.score == "never" and not (options.keep or options.pack):
            raise UsageError("--score never would leave nothing. Add --keep DIR or --pack DIR.")
        with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as temporary:
            if options.rescore:
                return rescore(options, Path(temporary))
            return check(options, options.keep or Path(temporary))
        return 130
    except (UsageError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    raise SystemExit(main())
