"""A simulated program's trace, as Nsight Systems or PyTorch's profiler would have written it."""

import gzip
import json
import sqlite3
from decimal import Decimal
from pathlib import Path

from .program import EPOCH

SESSION = EPOCH - 10**9
NONE = 0xFFFFFFFF
MEMORY_KINDS = {"pageable": 0, "pinned": 1, "device": 2, "managed": 4, "unknown": 7}
COPY_KINDS = {"host-to-device": 1, "device-to-host": 2, "device-to-device": 8}
SYNC_TYPES = {"event-sync": 1, "stream-wait": 2, "stream-sync": 3, "context-sync": 4}
STREAM_FLAGS = {"blocking": 1, "non-blocking": 2, "legacy": 3}
SYNC_NAMES = {
    "event-sync": "Event Sync",
    "stream-wait": "Stream Wait Event",
    "stream-sync": "Stream Sync",
    "context-sync": "Context Sync",
}


def by_id(program, table):
    return {row["id"]: row for row in program.rows[table]}


def stack_of(program, call):
    """The call's symbols, innermost first."""
    frames = by_id(program, "frames")
    symbols = {row["frame"]: row for row in program.rows["symbols"]}
    frame = call["stack"]
    while frame:
        yield symbols[frame]
        frame = frames[frame]["parent"]


class Export:
    """An Nsight Systems export. `tables` maps names to lists of dicts, and may be edited."""

    def __init__(self, *programs):
        self.tables, self._strings = {}, {}
        self.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=SESSION)
        for program in programs:
            self._pid = int(program.meta["pid"]) << 24
            self._add_host(program)
            self._add_gpu(program)

    def add(self, table, **row):
        self.tables.setdefault(table, []).append(row)

    def string(self, text):
        if text not in self._strings:
            self._strings[text] = len(self._strings) + 1
            self.add("StringIds", id=self._strings[text], value=text)
        return self._strings[text]

    def _timed(self, table, row, **columns):
        self.add(table, start=row["start_ns"] - SESSION, end=row["end_ns"] - SESSION, **columns)

    def _add_host(self, program):
        strings = by_id(program, "strings")
        chains = set()
        for call in program.rows["api_calls"]:
            chain = self._pid + call["stack"]
            self._timed(
                "CUPTI_ACTIVITY_KIND_RUNTIME",
                call,
                globalTid=self._pid + call["thread"],
                correlationId=call["correlation"],
                nameId=self.string(strings[call["name"]]["text"] + "_v3020"),
                returnValue=call["result"],
                callchainId=chain if call["stack"] else None,
            )
            for depth, symbol in enumerate([] if chain in chains else stack_of(program, call)):
                names = dict(symbol=self.string(symbol["function"]), module=self.string("app"))
                place = dict(id=chain, originalIP=symbol["line"], stackDepth=depth)
                self.add("CUDA_CALLCHAINS", **place, **names)
            chains.add(chain)
        for row in program.rows["ranges"]:
            text, thread = strings[row["name"]]["text"], self._pid + row["thread"]
            self._timed("NVTX_EVENTS", row, eventType=59, text=text, globalTid=thread)
        for link in program.rows["links"]:
            columns = dict(globalPid=self._pid, correlationId=link["correlation"], contextId=1)
            columns.update(streamId=link.get("stream", NONE), eventId=link.get("event", NONE))
            if link["kind"] == "event-record":
                self.add("CUPTI_ACTIVITY_KIND_CUDA_EVENT", **columns)
            else:
                kind = SYNC_TYPES[link["kind"]]
                self.add("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", syncType=kind, **columns)

    def _add_gpu(self, program):
        shapes = by_id(program, "shapes")
        for device in program.rows["devices"]:
            limits = dict(computeMajor=9, computeMinor=0, smCount=device["sm_count"])
            self.add("TARGET_INFO_GPU", id=device["id"], uuid=device["uuid"], name="H100", **limits)
        for stream in program.streams:
            names = dict(processId=self._pid >> 24, contextId=stream.context, streamId=stream.id)
            self.add("TARGET_INFO_CUDA_STREAM", flag=STREAM_FLAGS[stream.kind], **names)
        for op in program.rows["gpu_ops"]:
            table, columns = self._describe(shapes[op["shape"]], op)
            columns.update(deviceId=op["device"], contextId=op["context"], streamId=op["stream"])
            columns.update(globalPid=self._pid, correlationId=op["correlation"])
            self._timed("CUPTI_ACTIVITY_KIND_" + table, op, **columns)

    def _describe(self, shape, op):
        if shape["kind"] == "kernel":
            sizes = {f"{n}{a.upper()}": shape[f"{n}_{a}"] for n in ("grid", "block") for a in "xyz"}
            sizes["registersPerThread"] = shape["registers"]
            return "KERNEL", dict(demangledName=self.string(shape["name"]), **sizes)
        if shape["kind"] == "copy":
            ends = dict(srcKind=shape["source"], dstKind=shape["destination"])
            ends = {column: MEMORY_KINDS[kind] for column, kind in ends.items()}
            kind = COPY_KINDS[shape["direction"]]
            return "MEMCPY", dict(bytes=op["bytes"], copyKind=kind, **ends)
        if shape["kind"] == "memset":
            return "MEMSET", dict(bytes=op["bytes"], memKind=2)
        return "GRAPH_TRACE", dict(graphId=shape["graph"])

    def write(self, path="run.sqlite"):
        database = sqlite3.connect(path)
        database.executescript("PRAGMA synchronous = OFF; BEGIN")
        for table, rows in self.tables.items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            database.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                [[row.get(column) for column in columns] for row in rows],
            )
        database.commit()
        database.close()
        return path


def _event(category, name, row, pid, tid, **arguments):
    start, length = row["start_ns"] - SESSION, row["end_ns"] - row["start_ns"]
    times = {"ts": float(Decimal(start) / 1000), "dur": float(Decimal(length) / 1000)}
    return dict(ph="X", cat=category, name=name, pid=pid, tid=tid, **times, args=arguments)


def _op_event(shape, op):
    where = {key: op[key] for key in ("device", "context", "stream", "correlation")}
    if shape["kind"] == "kernel":
        sizes = {name: [shape[f"{name}_{axis}"] for axis in "xyz"] for name in ("grid", "block")}
        return _event("kernel", shape["name"], op, op["device"], op["stream"], **where, **sizes)
    category, name = "gpu_memset", "Memset (Device)"
    if shape["kind"] == "copy":
        short = "to".join(end[0].upper() for end in shape["direction"].split("-to-"))
        ends = f"{shape['source'].title()} -> {shape['destination'].title()}"
        category, name = "gpu_memcpy", f"Memcpy {short} ({ends})"
    return _event(category, name, op, op["device"], op["stream"], bytes=op["bytes"], **where)


def kineto(program):
    """The trace as a dict. Each call's Python frames are spans that begin with it."""
    strings, shapes, pid = by_id(program, "strings"), by_id(program, "shapes"), program.meta["pid"]
    events = [_op_event(shapes[op["shape"]], op) for op in program.rows["gpu_ops"]]
    calls = {}
    for call in program.rows["api_calls"]:
        name, number = strings[call["name"]]["text"], call["correlation"]
        calls[number] = call
        events.append(_event("cuda_runtime", name, call, pid, call["thread"], correlation=number))
        for depth, symbol in enumerate(stack_of(program, call)):
            label = f"{symbol['file']}({symbol['line']}): {symbol['function']}"
            span = {**call, "end_ns": call["end_ns"] - 10 + depth}
            events.append(_event("python_function", label, span, pid, call["thread"]))
    for row in program.rows["ranges"]:
        name = strings[row["name"]]["text"]
        events.append(_event("user_annotation", name, row, pid, row["thread"]))
    for link in program.rows["links"]:
        if link["kind"] in SYNC_NAMES:
            where = dict(correlation=link["correlation"], context=1, stream=link.get("stream", -1))
            call = calls[link["correlation"]]
            events.append(_event("cuda_sync", SYNC_NAMES[link["kind"]], call, 0, -1, **where))
    device = {"id": 0, "name": "H100", "computeMajor": 9, "computeMinor": 0, "numSms": 132}
    return {"deviceProperties": [device], "traceEvents": events, "baseTimeNanoseconds": SESSION}


def write_json(document, path="trace.json"):
    text = json.dumps(document).encode()
    Path(path).write_bytes(gzip.compress(text) if str(path).endswith(".gz") else text)
    return path
