"""Runs under each CPython version: watches collections in the way that argv[2] names."""

import ctypes
import os
import sys
import threading
import time

from reader import reader, start


class Collections(ctypes.Structure):
    _fields_ = [("starts", ctypes.c_int64 * 3), ("stops", ctypes.c_int64 * 3),
                ("collected", ctypes.c_int64 * 3), ("thread", ctypes.c_ulong)]


heard = Collections.in_dll(reader, "collections")


def make_cycles(count):
    for _ in range(count):
        cycle = []
        cycle.append(cycle)


def watch(ask):
    import gc

    assert ask() & 0xFF
    while not gc.callbacks:
        time.sleep(0.001)
    return gc


def totals(gc):
    """For each generation, the interpreter's collections and objects, and then ours."""
    gc.disable()
    assert heard.starts[:] == heard.stops[:]
    return [(stats["collections"], stats["collected"], count, collected)
            for stats, count, collected in zip(gc.get_stats(), heard.stops, heard.collected)]


def agree(ask):
    gc = watch(ask)
    before = totals(gc)
    gc.enable()
    make_cycles(100000)
    for generation in [0, 1, 1, 2, 2, 2]:
        make_cycles(10)
        gc.collect(generation)
    assert heard.thread == threading.get_ident()
    gains = [[new - old for old, new in zip(*pair)] for pair in zip(before, totals(gc))]
    for collections, objects, our_collections, our_objects in gains:
        # The incremental collector of early 3.14 leaves some of its steps out of its own count.
        assert our_collections >= collections and our_objects == objects, gains
        assert our_collections == collections or sys.version_info[:2] == (3, 14), gains
    assert sum(gain[2] for gain in gains) > 6 and sum(gain[3] for gain in gains) >= 100060, gains
    thread = threading.Thread(target=gc.collect)
    thread.start()
    thread.join()
    assert heard.thread == thread.ident
    gc.enable()


def without_the_gil():
    agree(reader.count_collections)


def with_the_gil():
    agree(ctypes.PyDLL(sys.argv[1]).count_collections)


def from_a_native_thread():
    """The main thread keeps the GIL until the other has ended."""
    agree(ctypes.PyDLL(sys.argv[1]).count_collections_from_a_new_thread)


def unnoticed():
    ask, events, modules = reader.count_collections, [], set(sys.modules)
    sys.addaudithook(lambda event, _: events.append(event))
    assert ask() & 0xFF
    while not any(heard.stops):
        time.sleep(0.001)
        make_cycles(10000)
    others = set(events) - {"ctypes.call_function", "time.sleep"}
    assert not others and set(sys.modules) == modules, others


def meddled_with():
    gc = watch(reader.count_collections)
    before = totals(gc)
    for arguments in [(), (1,), (1, 2), ("start", None), ("start", {}),
                      ("start", {"generation": "0", "collected": 0}),
                      ("start", {"generation": 99, "collected": 0}),
                      ("stop", {"generation": 0, "collected": 5})]:
        assert gc.callbacks[0](*arguments) is None
    gc.callbacks.clear()
    gc.collect()
    assert [row[2:] for row in totals(gc)] == [row[2:] for row in before]


def forked():
    gc = watch(reader.count_collections)
    gc.disable()
    before = sum(heard.stops)
    child = os.fork()
    gc.collect()
    if child == 0:
        sys.exit(sum(heard.stops) - before)
    assert os.waitpid(child, 0)[1] == 0 and sum(heard.stops) == before + 1


def at_exit():
    """The main thread runs no Python after the request."""
    import atexit

    atexit.register(reader.count_collections)


def in_shutdown():
    class Late:
        def __del__(self, ask=reader.count_collections, leave=os._exit):
            leave(ask() & 0xFF)

    sys.late = Late()
    sys.exit(3)


assert start() == (True, None)
globals()[sys.argv[2]]()
