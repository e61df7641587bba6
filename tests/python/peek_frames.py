"""Runs under each CPython version: reads other threads' stacks in the way that argv[2] names."""

import ctypes
import queue
import random
import sys
import threading
import time

from reader import Frame, full_name, reader, start

reader.list_stacks.restype = ctypes.c_size_t
text = ctypes.create_string_buffer(1 << 24)


def identity():
    return ctypes.c_void_p(reader.gs_python_thread()), ctypes.c_ulong(threading.get_ident())


def launch(function, *arguments):
    """Returns the thread, and what a peek needs to know of it."""
    identities = queue.SimpleQueue()

    def run():
        identities.put(identity())
        function(*arguments)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread, identities.get()


def stacks(who, peeks):
    """Each is a list of (file, function, line, key), innermost first."""
    length = reader.list_stacks(*who, peeks, text, ctypes.c_size_t(len(text)))
    lines = ctypes.string_at(text, length).decode().split("\n")[:-1]
    rows = [[frame.split("\t") for frame in line.split("\v")] for line in lines]
    return [[(file, name, int(line), int(key)) for file, name, line, key in row] for row in rows]


def define(source, file, **scope):
    exec(compile(source, file, "exec"), scope)
    return scope


def own_stack(frame):
    frames = (Frame * 128)()
    count, places = reader.gs_python_capture(frames, 128), []
    while frame:
        places.append((frame.f_code.co_filename, full_name(frame.f_code), frame.f_lineno))
        frame = frame.f_back
    assert count == len(places) + 1
    return [(*place, each.key) for place, each in zip(places, frames[1:count])]


def sleeping():
    """One thread waits in ever new code, often at the address of the last."""
    expected, gate = queue.SimpleQueue(), queue.SimpleQueue()

    def wait():
        _ = expected.put(own_stack(sys._getframe())), gate.get()

    def descend(depth):
        return list(descend(depth - 1) for _ in [0]) if depth else wait()

    def visit():
        for index in range(120):
            name, file = ["step", "größe", "步"][index // 2 % 3], f"模型{index // 6 % 12}.py"
            source = f"def {name}():\n" + "\n" * (index % 2) + f"    descend({index // 6})"
            scope = define(source, file, descend=descend)
            scope[name]()
            scope.clear()

    thread, who = launch(visit)
    for _ in range(120):
        stack = expected.get()
        # It may still be on its way into the wait.
        while not (seen := stacks(who, 3)):
            pass
        assert all(each == stack[-len(each):] for each in seen), (seen, stack)
        while stacks(who, 3) != [stack]:
            pass
        assert not stacks((who[0], ctypes.c_ulong(threading.get_ident())), 1)
        gate.put(None)
    thread.join()
    assert not stacks(who, 10)


# The two branches put frames of one size at the same addresses, which invites a torn reading.
SPINNER = """\
def spin():
    while not stop:
        left()
        right()
def left():
    left_leaf()
def right():
    for _ in right_leaf(): pass
def left_leaf():
    for _ in range(steps): pass
def right_leaf():
    for _ in range(steps): yield
"""
CALLS = {("spin", 3): "left", ("spin", 4): "right", ("left", 6): "left_leaf",
         ("right", 8): "right_leaf"}
LINES = {"spin": (1, 2, 3, 4), "left": (5, 6), "right": (7, 8), "left_leaf": (9, 10),
         "right_leaf": (11, 12)}


def verify_spinner(stack, first_line=1):
    """Returns the name of the innermost of the spinner's functions."""
    assert stack[-1][1] in ("_bootstrap", "Thread._bootstrap"), stack
    ours = [frame for frame in stack if frame[0].startswith("spinner")]
    assert len({frame[0] for frame in ours}) <= 1, stack
    places = [(name, line - first_line + 1) for _, name, line, _ in ours]
    assert all(line in LINES[name] for name, line in places), stack
    assert all(CALLS.get(outer) == inner[0] for inner, outer in zip(places, places[1:])), stack
    assert not places or places[-1][0] == "spin", stack
    return places[0][0] if places else None


def spinning():
    for steps in [0, 3, 30, 300, 1000000]:
        scope = define(SPINNER, "spinner.py", stop=False, steps=steps)
        thread, who = launch(scope["spin"])
        wanted, seen = {"left_leaf", "right"} if steps > 1000 else {"spin"}, set()
        while not wanted <= seen:
            seen |= {verify_spinner(stack) for stack in stacks(who, 2000)}
            seen |= {"spin"} if seen - {None} else set()
            seen |= {"right"} if "right_leaf" in seen else set()
        scope["stop"] = True
        thread.join()


class Countdown:
    """False for a while."""

    def __init__(self, count):
        self.count = count

    def __bool__(self):
        self.count -= 1
        return self.count < 0


def churning():
    """Threads and code objects come and go. A file's name tells where its code begins."""

    def work(done):
        while not done:
            first = random.randrange(1, 200)
            scope = define("\n" * (first - 1) + SPINNER, f"spinner {first}",
                           stop=Countdown(random.randrange(20)), steps=random.randrange(300))
            scope["spin"]()
            scope.clear()

    known, verified = [], 0
    while verified < 100 or len(known) < 30:
        done = []
        thread, who = launch(work, done)
        known.append(who)
        seen = stacks(who, 300)
        done.append(True)
        for stack in seen + stacks(who, 50) + stacks(random.choice(known), 20):
            files = [frame[0] for frame in stack if frame[0].startswith("spinner")]
            if files and all(frame[1] != "define" for frame in stack):
                verify_spinner(stack, int(files[0].split()[1]))
                verified += 1
        thread.join()


def nonsense():
    """Memory that passes for this thread's state, and leads anywhere or in circles."""
    words = (ctypes.c_uint64 * 4096)()
    base, me = ctypes.addressof(words), threading.get_ident()
    objects = [id(nonsense.__code__), id("text"), id(None), id(type(nonsense.__code__))]
    who = ctypes.c_void_p(base), ctypes.c_ulong(me)
    for _ in range(300):
        choices = [base + 8 * random.randrange(4096) for _ in range(random.randrange(1, 40))]
        choices += random.sample([0, 1, 2**63, 2**64 - 4, *objects], 2)
        words[:] = random.choices(choices, k=4096)
        words[17:23] = [me] * 6
        # By chance it may pass for a frame of the one code object that it knows.
        assert all(frame[1] == "nonsense" for stack in stacks(who, 2) for frame in stack)
    for address in [0, 8, 2**64 - 8]:
        assert not stacks((ctypes.c_void_p(address), who[1]), 1)


def ending():
    """The peeks go on while the interpreter frees the thread and its code."""
    _, who = launch(define(SPINNER, "spinner.py", stop=False, steps=30)["spin"])
    while not stacks(who, 10):
        pass
    assert reader.peek_for_ever(*who) & 0xFF
    time.sleep(0.02)


assert start() == (True, None)
globals()[sys.argv[2]]()
