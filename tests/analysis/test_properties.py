"""What holds for any program: seeded ones with threads, streams, events and devices."""

import random
from collections import Counter

import pytest
from support.program import US

from .machine import machine

SEEDS = range(40)
# These fixes leave the GPU's operations as they are.
SAME_WORK = {"explicit-sync", "idle-gap"}


def random_action(dice, program, streams, events):
    stream, event = dice.choice(streams), dice.choice(events)
    ns, size = int(10 ** dice.uniform(3, 5.7)), int(10 ** dice.uniform(1, 6.5))
    name, device = f"kernel{dice.randrange(6)}", stream.device
    # The simulation has no copy engines or SM capacity, so its programs do not contend for them.
    first = streams[0]
    return dice.choice(
        [lambda thread, at: thread.launch(name, ns, stream, grid=2, at=at)] * 5
        + [
            lambda thread, at: thread.work(ns // 2),
            lambda thread, at: thread.memset(size, stream, at=at),
            lambda thread, at: thread.copy(size, "pinned", "device", first, at=at),
            lambda thread, at: thread.copy(size, "device", "pageable", first, at=at),
            lambda thread, at: thread.record(event, stream, at=at),
            lambda thread, at: thread.stream_wait(stream, event, at=at),
            lambda thread, at: thread.sync(stream, at=at),
            lambda thread, at: thread.sync(event, at=at),
            lambda thread, at: thread.sync(device=device, at=at),
            lambda thread, at: thread.malloc(size, at=at),
        ]
    )


def random_program(seed):
    dice = random.Random(seed)
    uuids = [f"GPU-{number}" for number in range(dice.choice([1, 1, 2]))]
    program = machine(seed=seed, noise=0.05, uuids=uuids)
    streams = program.legacy + [
        program.stream(dice.choice(["blocking", "non-blocking"]), dice.randrange(len(uuids)))
        for _ in range(dice.randrange(4))
    ]
    events = [program.event() for _ in range(2)]
    threads = [program.main, program.thread()][: dice.choice([1, 1, 2])]
    body = [random_action(dice, program, streams, events) for _ in range(dice.randrange(3, 30))]
    body.append(lambda thread, at: thread.launch("last", 10 * US, streams[0], grid=2, at=at))
    for _ in range(dice.choice([1, 40, 60])):
        for line, action in enumerate(body):
            thread = threads[line * len(threads) // len(body)]
            thread.wait_until(max(each.now for each in threads))
            action(thread, f"app.cu:{line + 1} step")
    return program


@pytest.mark.parametrize("seed", SEEDS)
def test_the_account_sums(analyse, seed):
    program = random_program(seed)
    report = analyse(program)
    for device in report["devices"]:
        assert sum(device["idle_by_cause"].values()) == device["idle_ns"]
        whole = sum(device[part] for part in ("lead_ns", "busy_ns", "idle_ns", "tail_ns"))
        assert whole == program.meta["end_ns"] - program.start


@pytest.mark.parametrize("seed", SEEDS)
def test_the_replay_reproduces_the_trace_and_never_beats_the_busiest_stream(analyse, seed):
    program = random_program(seed)
    report = analyse(program)
    assert report["replay"]["replayed_ns"] == pytest.approx(report["replay"]["traced_ns"], rel=0.03)
    work = Counter()
    for row in program.rows["gpu_ops"]:
        work[row["stream"]] += row["end_ns"] - row["start_ns"]
    names = {shape["id"]: shape.get("name") for shape in program.rows["shapes"]}
    steps = sum(names[row["shape"]] == "last" for row in program.rows["gpu_ops"])
    for finding in report["findings"]:
        if finding["rule"] not in SAME_WORK or not finding["speedup"]:
            break
        # Each operation's length varies by up to 5% from step to step.
        assert finding["speedup"]["after_ns"] >= 0.95 * max(work.values()) / steps


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_the_order_of_rows_changes_nothing(analyse, seed):
    program = random_program(seed)
    assert analyse(program, shuffle=random.Random(seed)) == analyse(program)
