"""The real slowdown of a report's main loop, from the logs of stopwatch.c.

The loop is a range of calls in the traced run's log, and the same range gives the untraced time.
"""

import os
import struct
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ISSUE, COPY, WAIT = range(3)
HEADER = struct.Struct("3q")
EVENT = struct.Struct("2q2i")
SLACK_NS = 20_000  # by which the trace's end of a call may follow the stopwatch's
BRIEF = 0.05  # of the loop's time


@dataclass
class Calls:
    """In the order of their starts."""

    starts: Sequence[int]
    ends: Sequence[int]
    threads: Sequence[int]
    kinds: Sequence[int]

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def by_thread(self) -> Counter[int]:
        return Counter(self.threads)

    def of_thread(self, thread: int) -> "Calls":
        if len(self.by_thread) == 1:
            return self
        own = [index for index, each in enumerate(self.threads) if each == thread]
        columns = (self.starts, self.ends, self.threads, self.kinds)
        return Calls(*(array("q", (column[index] for index in own)) for column in columns))


@dataclass
class Log:
    pid: int
    rank: int
    calls: Calls


@dataclass
class Loop:
    """The steady part of a main loop, in Unix time."""

    thread: int
    issued: int  # the start of the call that issued its first work
    start: int  # later than that where the GPU still had earlier work
    end: int  # of its last call or GPU work
    pauses: int  # between the iterations, if it is paced


@dataclass
class Comparison:
    traced_ns: float
    untraced_ns: float
    marks: set[str]


def trim_log(path: Path) -> None:
    """Drops the room that was not used."""
    with path.open("rb") as file:
        count = HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size, b"\0"))[0]
    os.truncate(path, min(path.stat().st_size, HEADER.size + count * EVENT.size))


def read_logs(folder: Path) -> list[Log]:
    """Of the processes that made a timed call, in the order in which they started CUDA."""
    logs = []
    for path in sorted(folder.glob("*.events")):
        data = path.read_bytes()
        if len(data) > HEADER.size:
            _, pid, rank = HEADER.unpack_from(data)
            events = memoryview(data)[HEADER.size:]
            words, halves = events.cast("q"), events.cast("i")
            logs.append(Log(pid, rank, Calls(words[::3], words[1::3], halves[4::6], halves[5::6])))
    return logs


def counterpart(log: Log, own: list[Log], others: list[Log]) -> Log:
    """The same process in another run: by rank, then by its number of calls, then by order."""
    place = [each.pid for each in own].index(log.pid)

    def distance(index: int) -> tuple[bool, int, int]:
        other = others[index]
        return other.rank != log.rank, abs(len(other.calls) - len(log.calls)), abs(index - place)

    return others[min(range(len(others)), key=distance)]


def pair_threads(loop: Loop, traced: Calls, untraced: Calls) -> tuple[Calls, Calls]:
    """The loop's thread in each run. Workers that cannot be told apart are taken together."""
    count = traced.by_thread[loop.thread]
    gaps = {thread: abs(other - count) for thread, other in untraced.by_thread.items()}
    alike = [thread for thread, gap in gaps.items() if gap == 0]
    if not count or (len(alike) != 1 and len(traced) == len(untraced) and not loop.pauses):
        return traced, untraced
    return traced.of_thread(loop.thread), untraced.of_thread(min(gaps, key=gaps.__getitem__))


def covering_wait(loop: Loop, calls: Calls, first: int, last: int) -> int | None:
    """The call whose return shows when the loop's GPU work ended. `last` returned before that."""
    brief = BRIEF * (loop.end - loop.start)
    nearly = loop.end - SLACK_NS
    for index in range(first, len(calls)):
        start, end, kind = calls.starts[index], calls.ends[index], calls.kinds[index]
        if start > loop.end + brief:
            break
        if end >= nearly and (kind == WAIT or (kind == COPY and start < nearly)):
            # A long copy's own time varies, so it serves only where the host ran ahead.
            ran_ahead = loop.end - calls.ends[last] > brief
            return index if ran_ahead or end - loop.end <= brief else None
    return None


def longest_gaps(calls: Calls, span: range, count: int) -> list[int]:
    """The calls that the longest gaps follow."""
    return sorted(span[:-1], key=lambda at: calls.ends[at] - calls.starts[at + 1])[:count]


def length(calls: Calls, span: range, pauses: int) -> int:
    paused = longest_gaps(calls, span, pauses) if pauses else []
    whole = max(calls.ends[span.start:span.stop]) - calls.starts[span.start]
    return whole - sum(calls.starts[at + 1] - calls.ends[at] for at in paused)


def compare(loop: Loop, traced: Calls, untraced: Calls) -> Comparison | None:
    """For a paced loop the times are sums of latencies, as the report's figure is."""
    traced, untraced = pair_threads(loop, traced, untraced)
    returned = [at for at, end in enumerate(traced.ends) if loop.issued <= end <= loop.end]
    if not returned:
        return None
    marks = set()
    first, last = returned[0], returned[-1]
    wait = covering_wait(loop, traced, first, last)
    span = range(first, 1 + max(last, wait or 0))
    if wait is None and traced.kinds[last] != WAIT:
        marks.add("no wait")
    if loop.pauses:
        marks.add("paced")
        waited = [traced.kinds[at] != ISSUE for at in longest_gaps(traced, span, loop.pauses)]
        if 2 * sum(waited) < len(waited):
            marks.add("no wait")

    # Where the runs differ before the loop's end, what comes after it is taken to be the same.
    is_alike = list(traced.kinds[:span.stop]) == list(untraced.kinds[:span.stop])
    more = 0 if is_alike else len(untraced) - len(traced)
    other = range(span.start + max(0, more), span.stop + more)
    if len(other) < 2:
        return None
    share = len(other) / len(span)
    if more:
        marks.add("counts differ")

    # The wait for earlier work, and the part of the last wait that is not for the loop.
    outside = max(0, loop.start - traced.starts[first])
    outside += 0 if wait is None else max(0, traced.ends[wait] - loop.end)
    traced_ns = length(traced, span, loop.pauses) - outside
    untraced_ns = (length(untraced, other, round(loop.pauses * share)) - outside) / share
    if outside > traced_ns:
        marks.add("mostly other work")
    return Comparison(traced_ns, untraced_ns, marks) if min(traced_ns, untraced_ns) > 0 else None
