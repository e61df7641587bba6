"""An operation lands on the stream that ran it, however its record names that stream."""

import pytest

from support.foreign import Export, kineto, write_json
from support.program import US, Program
from support.workloads import report

INT_MAX, UINT_MAX = 2**31 - 1, 2**32 - 1


def essence(result):
    devices = [(device["name"], device["busy_ns"]) for device in result["devices"]]
    return devices, result["replay"], [finding["rule"] for finding in result["findings"]]


@pytest.mark.parametrize("keys", [("inDevice", "inContext"), ("device",)])
def test_a_peer_copy_stays_in_its_stream(gapscope, keys):
    program = Program(uuids=["GPU-a", "GPU-b"])
    main, stream = program.main, program.stream(device=1)
    for _ in range(30):
        main.launch("produce", 150 * US, stream)
        main.copy(1 << 20, "device", "device", stream, duration=250 * US)
        main.launch("consume", 150 * US, stream)
        main.sync(stream)
        main.work(100 * US)
    document = kineto(program)
    expected = essence(report(gapscope, write_json(document)))
    for event in document["traceEvents"]:
        if event["cat"] == "gpu_memcpy":
            arguments = event["args"]
            arguments.update(zip(keys, (arguments.pop("device"), arguments.pop("context"))))
            arguments.update(fromDevice=0, fromContext=1, toDevice=1, toContext=2)
            event["pid"] = 0
    assert essence(report(gapscope, write_json(document))) == expected


def graphs(devices):
    """A loop of graphs, on a stream of the last device."""
    program = Program(uuids=[f"GPU-{n}" for n in range(devices)])
    main, stream = program.main, program.stream(device=devices - 1)
    for legacy in program.legacy:
        main.launch("seed", 5 * US, legacy)
    main.work(20 * US)
    rows = []
    for _ in range(30):
        rows.append(main.graph(80 * US, stream))
        main.sync(stream)
        main.work(40 * US)
    return program, rows


@pytest.mark.parametrize(
    "devices, clue, invalid",
    [
        (2, "streams", INT_MAX),
        (2, "streams", UINT_MAX),
        (2, "links", INT_MAX),
        (2, "operations", INT_MAX),
        (1, None, INT_MAX),
    ],
)
def test_a_graph_that_begins_on_the_host_finds_its_device(gapscope, devices, clue, invalid):
    program, rows = graphs(devices)
    for table in {"streams", "links"} - {clue}:
        program.rows[table].clear()
    expected = essence(report(gapscope, program.write("whole.gapscope")))
    for row in rows[1:] if clue == "operations" else rows:
        row.update(device=invalid, context=invalid)
    assert essence(report(gapscope, program.write())) == expected


def test_so_it_does_in_an_export(gapscope):
    program, rows = graphs(2)
    for row in rows:
        row.update(device=INT_MAX, context=INT_MAX)
    busy = [device["busy_ns"] for device in report(gapscope, Export(program).write())["devices"]]
    assert busy == [5 * US, 5 * US + 30 * 80 * US]
