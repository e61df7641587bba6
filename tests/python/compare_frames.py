"""Runs under each CPython version: compares the recorder's frames with sys._getframe's.

Prints the number of stacks compared. ctypes releases the GIL around calls, as frameworks do.
"""

import asyncio
import ctypes
import os
import sys
import threading

from reader import Frame, Names, full_name, reader, start

DEPTH = 200
place_of_key, key_of_place, compared, failures = {}, {}, [], []


def expected_places(frame):
    places = []
    while frame:
        file = frame.f_code.co_filename.encode("utf-8", "surrogateescape")
        places.append((file, full_name(frame.f_code).encode(), frame.f_lineno))
        frame = frame.f_back
    return places[:DEPTH]


def describe(frame):
    names = Names()
    reader.gs_python_describe(ctypes.byref(frame), ctypes.byref(names))
    return names.file, (names.scope + b"." if names.scope else b"") + names.function, frame.line


def check():
    frames = (Frame * DEPTH)()
    count, expected = reader.gs_python_capture(frames, DEPTH), expected_places(sys._getframe())
    places = [describe(frame) for frame in frames[:count]]
    assert places == expected, (places, expected)
    for frame, place in zip(frames, places):
        assert place_of_key.setdefault(frame.key, place) == place
        assert key_of_place.setdefault(place, frame.key) == frame.key
    compared.append(count)


def generate():
    for _ in range(3):
        yield check()


async def wait():
    await asyncio.sleep(0)
    check()


def descend(depth):
    return descend(depth - 1) if depth else check()


class Layer:
    def __init__(self):
        check()

    def __call__(self):
        return [check() for _ in range(2)]

    @property
    def weight(self):
        try:
            raise KeyError
        except KeyError:
            return check()


def ordinary_code():
    """Often enough for the interpreter to specialise it."""
    for _ in range(100):
        list(generate())
        Layer()()
        sorted([1, 2], key=lambda _: Layer().weight or 0)
    asyncio.run(wait())
    descend(2 * DEPTH)


class Tensor:
    def __del__(self):
        check()


def hold(tensor):
    yield tensor


def fail(tensor):
    raise KeyError


def frames_that_are_ending():
    """A framework frees device memory while the interpreter takes the owner's frame apart."""
    sys.unraisablehook = failures.append
    for _ in range(100):
        (lambda tensor: None)(Tensor())
        next(hold(Tensor()))
        try:
            fail(Tensor())
        except KeyError:
            pass
    assert not failures, failures[0].exc_value


def under_a_debugger():
    def trace(*_):
        return trace

    sys.settrace(trace)
    ordinary_code()
    sys.settrace(None)


def short_lived_code():
    """Each code object is freed before the next is made, often at the same address."""
    files = ["plain.py", "café.py", "模型.py", "\U0001f680.py", "raw\udce9.py", "x" * 900]
    for index in range(600):
        name = ["step", "größe", "步"][index % 3]
        source = "\n" * (index % 7) + f"def {name}():\n    check()\n{name}()"
        exec(compile(source, files[index % len(files)], "exec"), {"check": check})


def edited_code():
    """As short_lived_code, but the versions differ in one thing at a time."""
    for index in range(600):
        file = f"<generated {index // 4 % 3}>"
        source = f"def step{index // 2 % 2}():\n" + "\n" * (index % 2) + "    check()"
        scope = {"check": check}
        exec(compile(source, file, "exec"), scope)
        scope[f"step{index // 2 % 2}"]()
        scope.clear()


def classes():
    """They differ in nothing but their names, and one has code that was renamed."""
    made = []
    for name in ["Attention", "Mlp", "Größe", "层"]:
        scope = {"check": check}
        exec(compile(f"class {name}:\n def forward(self): check()", "model.py", "exec"), scope)
        made.append(scope[name])
    made[-1].forward.__code__ = made[-1].forward.__code__.replace(co_name="resumed")
    for each in made * 3:
        each().forward()
    names = {name for file, name, _ in key_of_place if file == b"model.py"}
    assert (b"Mlp.forward" if sys.version_info >= (3, 11) else b"forward") in names


def long_code():
    """Steps in lines and in bytecode of every size, forwards and backwards."""
    source = "for _ in range(2):\n"
    for gap in [0, 1, 2, 3, 31, 32, 126, 127, 128, 129, 255, 256, 2047, 2048, 70000]:
        blank = "\n" * gap
        source += f"{blank} max(check() or 0,{blank} {'len(()) + ' * (gap % 300)}(check() or 0))\n"
        source += f" (lambda _: check())({blank}0)\n"
    exec(compile(source, "long.py", "exec"), {"check": check})


def more_places_than_are_remembered():
    exec(compile("for _ in range(2):\n" + " check()\n" * 5000, "many.py", "exec"))


def on_threads():
    threading.excepthook = failures.append
    threads = [threading.Thread(target=ordinary_code) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not failures, failures


def on_a_native_thread():
    """The thread's one argument is the array; its capacity is never looked at."""
    libc, thread, count = ctypes.CDLL(None), ctypes.c_ulong(), ctypes.c_size_t(1)
    libc.pthread_create(ctypes.byref(thread), None, reader.gs_python_capture, None)
    libc.pthread_join(thread, ctypes.byref(count))
    assert count.value == 0


def in_a_forked_child():
    child = os.fork()
    if child == 0:
        check()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def capture_until_the_process_ends():
    frames = (Frame * DEPTH)()
    while True:
        reader.gs_python_capture(frames, DEPTH)


assert start() == (True, None)
check()
ordinary_code()
frames_that_are_ending()
under_a_debugger()
short_lived_code()
edited_code()
classes()
long_code()
more_places_than_are_remembered()
in_a_forked_child()
on_threads()
on_a_native_thread()
threading.Thread(target=capture_until_the_process_ends, daemon=True).start()
print(len(compared))
