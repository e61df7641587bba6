"""Changes to the traces of one run, made in place, after which it is still the same program."""

import random
import re
import sqlite3
import string
from collections import defaultdict
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

TIMES = ("start_ns", "end_ns", "time_ns", "queued_ns", "submitted_ns", "settled_ns")
# Tables of running totals: what a total belongs to, and the columns.
TOTALS = {
    "thread_states": (
        "thread",
        "cpu_ns system_ns run_queue_ns voluntary_switches involuntary_switches minor_faults "
        "major_faults".split(),
    ),
    "throttles": ("0", ["periods", "throttled_ns"]),
}

LOADED_WORDS = """forward backward step train main_loop layer frame gemm flash Plan Create Free
    Destroy iteration batch request token tick epoch warmup init sync wait sleep DataLoader
    optimizer reduce memcpy Load""".split()
LIBRARY_FILE = re.compile(r"^/usr/|^<|-packages/|/lib/python3|/include/|tmpxft_|sysdeps/|csu/")
LIBRARY_RANGE = re.compile(r"::|:#|^nccl|^Xla")
# The language gives these names. A collective is known by its kernel's name and by nothing else.
FIXED_NAME = re.compile(r"main$|operator$|__\w+__$|nccl")
BRACKETS = re.compile(r"\([^()]*\)|<[^<>]*>|\[[^][]*\]|\{[^{}]*\}")


@contextmanager
def opened(path):
    with closing(sqlite3.connect(path)) as trace, trace:
        trace.execute("PRAGMA synchronous = OFF")
        trace.execute("PRAGMA journal_mode = MEMORY")
        yield trace


def column(trace, query, *values):
    return [value for (value,) in trace.execute(query, values)]


def meta(trace, key):
    return "".join(column(trace, "SELECT value FROM meta WHERE key = ?", key))


def tables(trace):
    """Each table's columns."""
    names = column(trace, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name: column(trace, "SELECT name FROM pragma_table_info(?)", name) for name in names}


def shuffle(paths, seed):
    """SQLite keeps a table whose key is one integer in the order of that key, whatever is done."""
    for path in paths:
        with opened(path) as trace:
            for table, columns in tables(trace).items():
                rows = trace.execute(f"SELECT * FROM {table}").fetchall()
                random.Random(f"{seed} {table}").shuffle(rows)
                trace.execute(f"DELETE FROM {table}")
                marks = ", ".join("?" * len(columns))
                trace.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)


def start_of(path):
    with opened(path) as trace:
        return int(meta(trace, "start_ns"))


def scale(paths, factor):
    """A machine that takes `factor` times as long for everything. Processes stay in step."""
    origin = min(map(start_of, paths))
    for path in paths:
        with opened(path) as trace:
            scale_rows(trace, origin, factor)
            scale_meta(trace, origin, factor)


def scale_rows(trace, origin, factor):
    for table, columns in tables(trace).items():
        for name in (name for name in columns if name.endswith("_ns")):
            zero = origin if name in TIMES else 0
            scaled = f"{zero} + CAST(({name} - {zero}) * {factor} AS INTEGER)"
            trace.execute(f"UPDATE {table} SET {name} = {scaled} WHERE {name} > 0")


def scale_meta(trace, origin, factor):
    for key, value in trace.execute("SELECT key, value FROM meta").fetchall():
        if key in TIMES:
            value = origin + int((int(value) - origin) * factor)
        elif key.startswith("cost."):
            value = round(int(value) * (1 / factor if key.endswith("_mbps") else factor))
        trace.execute("UPDATE meta SET value = ? WHERE key = ?", (str(value), key))


def bare_name(function):
    """`step` of `void app::step<int>(float*) const`."""
    while BRACKETS.search(function):
        function = BRACKETS.sub("", function)
    return "".join(re.findall(r"[A-Za-z_]\w*", function.removesuffix(" const"))[-1:])


def kernels_of(trace):
    return column(trace, "SELECT DISTINCT name FROM shapes WHERE kind = 'kernel'")


def own_symbols(trace):
    """The function and file of the program's own code, and of the host's side of each kernel."""
    program, kernels = Path(meta(trace, "program")).name, set(map(bare_name, kernels_of(trace)))
    symbols = trace.execute(
        """SELECT DISTINCT function, file, kind, coalesce(path, '') FROM symbols
        JOIN frames ON frames.id = frame LEFT JOIN modules ON modules.id = module"""
    )
    for function, file, kind, module in symbols.fetchall():
        in_program = kind == "native" and Path(module).name == program
        if file:
            own = (in_program or kind == "python") and not LIBRARY_FILE.search(file)
        else:
            # With no source, only C++ linkage sets it apart from the static CUDA runtime.
            own = in_program and re.match(r"\w+\(", function)
        wrapper = kind == "native" and bare_name(function) in kernels
        if own or wrapper or "__device_stub_" in function:
            yield function, file


def own_ranges(trace, kept):
    names = column(trace, "SELECT DISTINCT text FROM ranges JOIN strings ON id = ranges.name")
    return [name for name in names if name not in kept and not LIBRARY_RANGE.search(name)]


def stem(range_name):
    """Ranges that differ in a closing number are one series."""
    return range_name.rstrip(string.digits + " #_") or range_name


def draw_names(old_names, draw):
    """A different new name for each: mostly loaded words, while those last."""
    words, names = draw.sample(LOADED_WORDS, len(LOADED_WORDS)), {}
    for old in draw.sample(sorted(old_names), len(old_names)):
        plain = "".join(draw.choices(string.ascii_lowercase, k=draw.randint(6, 14)))
        names[old] = words.pop() if words and draw.random() < 0.75 else plain
    return names


def respeller(names):
    """Replaces each name where it is a word, or is mangled with its length, or ends a stub's."""
    stub = "__wrapper__device_stub_"
    words = {**names, **{stub + old: stub + new for old, new in names.items()}}
    mangled = {f"{len(old)}{old}": f"{len(new)}{new}" for old, new in names.items()}
    any_mangled = re.compile("|".join(mangled) or "(?!)")

    def respell(word):
        if word[0].startswith("__device_stub_"):
            return any_mangled.sub(lambda part: mangled[part[0]], word[0])
        return words.get(word[0], word[0])

    return lambda text: re.sub(r"\w+", respell, text)


def rename(paths, seed, kept_ranges=()):
    """Gives the program's functions, kernels and ranges new names, the same in each process."""
    functions, stems, symbols = set(), set(), {}
    for path in paths:
        with opened(path) as trace:
            symbols[path] = set(own_symbols(trace))
            functions.update(kernels_of(trace), (function for function, _ in symbols[path]))
            stems.update(map(stem, own_ranges(trace, kept_ranges)))
    names = {bare_name(each) for each in functions if "__device_stub_" not in each}
    draw = random.Random(seed)
    respell = respeller(draw_names({n for n in names if n and not FIXED_NAME.match(n)}, draw))
    new_stems = draw_names(stems, draw)
    for path in paths:
        with opened(path) as trace:
            rename_code(trace, symbols[path], respell)
            rename_ranges(trace, own_ranges(trace, kept_ranges), new_stems)


def rename_code(trace, symbols, respell):
    def new_name(function, file):
        return respell(function) if (function, file) in symbols else function

    trace.create_function("new_name", 2, new_name)
    trace.create_function("respell", 1, respell)
    trace.execute("UPDATE symbols SET function = new_name(function, file)")
    trace.execute("UPDATE shapes SET name = respell(name) WHERE kind = 'kernel'")


def rename_ranges(trace, old_names, new_stems):
    names = {old: new_stems[stem(old)] + old.removeprefix(stem(old)) for old in old_names}
    trace.create_function("new_range", 1, lambda text: names.get(text, text))
    trace.execute("UPDATE strings SET text = new_range(text) WHERE id IN (SELECT name FROM ranges)")


@dataclass
class Cut:
    """The host's time from `start` to `end` goes. Where the host runs ahead, the GPU loses more:
    from when it had done the work of the calls before `start`, to the same for `end`."""

    start: int
    end: int
    gpu_start: int
    gpu_end: int

    def moved(self, time):
        if time < self.end:
            return min(time, self.start)
        if time < self.gpu_end:
            return min(time - (self.end - self.start), self.gpu_start)
        return time - (self.gpu_end - self.gpu_start)


def has_work(path):
    """A launcher's own process has none."""
    with opened(path) as trace:
        return bool(column(trace, "SELECT 1 FROM gpu_ops LIMIT 1"))


def work_done(trace, time):
    issued = "SELECT correlation FROM api_calls WHERE start_ns < ?"
    ends = column(trace, f"SELECT end_ns FROM gpu_ops WHERE correlation IN ({issued})", time)
    return max([time, *ends])


def delete(path, start, end):
    """Takes out the calls from `start` to `end` with all that they caused, and closes the gap.
    Both count from the trace's start."""
    with opened(path) as trace:
        start, end = (int(meta(trace, "start_ns")) + time for time in (start, end))
        cut = Cut(start, end, work_done(trace, start), work_done(trace, end))
        trace.create_function("moved", 1, cut.moved)
        delete_calls(trace, cut)
        move_calls(trace, cut)
        for table, columns in tables(trace).items():
            if table in TOTALS:
                shorten_totals(trace, table, cut)
            if table not in ("api_calls", "gpu_ops") and (times := set(columns) & set(TIMES)):
                close_gap(trace, table, times, cut)
        trace.execute(f"UPDATE meta SET value = moved(value + 0) WHERE key IN {TIMES}")


def delete_calls(trace, cut):
    """Another thread may be in a call at the cut. Its calls that would move up into that go too."""
    trace.execute(
        """CREATE TEMP TABLE gone AS
        WITH busy AS (SELECT thread, end_ns AS until FROM api_calls
                      WHERE start_ns < :start AND end_ns BETWEEN :start AND :end)
        SELECT correlation FROM api_calls LEFT JOIN busy USING (thread)
        WHERE start_ns >= :start AND (start_ns < :end OR moved(start_ns) < until)""",
        vars(cut),
    )
    for table, columns in tables(trace).items():
        if "correlation" in columns:
            trace.execute(f"DELETE FROM {table} WHERE correlation IN gone")


def move_calls(trace, cut):
    trace.execute(
        """UPDATE gpu_ops SET start_ns = moved(start_ns),
                              end_ns = moved(start_ns) + end_ns - start_ns
        WHERE correlation NOT IN (SELECT correlation FROM api_calls WHERE start_ns < :start)""",
        vars(cut),
    )
    trace.execute(
        """UPDATE api_calls SET start_ns = moved(start_ns), end_ns = moved(end_ns)
        WHERE end_ns >= :end""",
        vars(cut),
    )


def close_gap(trace, table, times, cut):
    # A setting holds from its time on, so one that was made in the gap is still needed.
    if table != "settings":
        inside = " AND ".join(f"{name} >= :start AND {name} < :end" for name in times)
        trace.execute(f"DELETE FROM {table} WHERE {inside}", vars(cut))
    trace.execute(f"UPDATE {table} SET " + ", ".join(f"{name} = moved({name})" for name in times))


def shorten_totals(trace, table, cut):
    """Between two samples a total grows by the share of that time which is left."""
    owner, names = TOTALS[table]
    samples = defaultdict(list)
    query = f"SELECT {owner}, rowid, time_ns, {', '.join(names)} FROM {table} ORDER BY time_ns"
    for key, *sample in trace.execute(query):
        samples[key].append(sample)
    update = f"UPDATE {table} SET {', '.join(f'{name} = ?' for name in names)} WHERE rowid = ?"
    for series in samples.values():
        totals = series[0][2:]
        for (_, then, *before), (row, now, *after) in zip(series, series[1:]):
            left = (cut.moved(now) - cut.moved(then)) / (now - then) if now > then else 1
            totals = [total + (b - a) * left for total, a, b in zip(totals, before, after)]
            trace.execute(update, [*map(round, totals), row])
