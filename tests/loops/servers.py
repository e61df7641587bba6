"""Simulated servers. Requests arrive at random, and the first worker that is free takes each.

A handler is a generator of (worker, number). It yields between its calls, so that the workers'
calls reach the GPU in the order of their times.
"""

import heapq
import random

from support.program import MS, US, Program

from loops.host import Host


class Worker(Host):
    def __init__(self, program, stream, states):
        self.stream, self.states = stream, states
        super().__init__(program.thread())

    def read(self):
        if self.states:
            super().read()


def classify(worker, number, scale=1.0):
    thread, stream = worker.thread, worker.stream
    thread.copy(64 << 10, "pinned", stream=stream, at="server.cu:20 classify")
    for layer in range(4):
        yield thread.work(20 * US)
        at = f"server.cu:2{layer + 1} classify"
        thread.launch(f"layer_{layer}", round(scale * 100 * US), stream, round(scale * 1000), at=at)
    yield thread.copy(4096, "device", "pinned", stream, at="server.cu:26 classify")
    worker.sync(stream, at="server.cu:27 classify")


def embed(worker, number):
    thread, stream = worker.thread, worker.stream
    thread.copy(4096, "pinned", stream=stream, at="server.cu:40 embed")
    yield thread.launch("lookup", 60 * US, stream, at="server.cu:41 embed")
    yield thread.launch("pool", 40 * US, stream, at="server.cu:42 embed")
    worker.sync(stream, at="server.cu:43 embed")


def replay(worker, number, scale=1.0):
    thread, stream = worker.thread, worker.stream
    yield thread.copy(64 << 10, "pinned", stream=stream, at="server.cu:50 replay")
    yield thread.graph(round(scale * 400 * US), stream, at="server.cu:51 replay")
    worker.sync(stream, at="server.cu:52 replay")


def arrivals(count, every, seed=1):
    chance, due, times = random.Random(seed), 0.0, []
    for _ in range(count):
        due += chance.expovariate(1 / every)
        times.append(round(due))
    return times


class Server:
    """`threads` is the size of the pool, or 0 for a thread for each request. `latencies` has the
    truth, by request: from its first call until its last returns."""

    def __init__(self, threads=4, one_stream=False, states=True, **options):
        self.program = Program(**{"noise": 0.02, **options})
        self.shared = self.program.stream() if one_stream else None
        self.states, self.latencies, self.served_by = states, {}, {}
        self.pool = [self.hire() for _ in range(threads)]

    def hire(self):
        return Worker(self.program, self.shared or self.program.stream(), self.states)

    def _handle(self, worker, number, due, handler):
        thread = worker.thread
        worker.sleep(max(due - thread.now, 0) + 30 * US)
        worker.read()
        yield
        start = thread.now
        yield from handler(worker, number)
        self.latencies[number], self.served_by[number] = thread.now - start, thread.id

    def serve(self, times, handler=classify, pool=None):
        """`pool` has workers other than the server's own."""
        pool = pool or self.pool
        waiting = [(self.program.start + time, number) for number, time in enumerate(times)][::-1]
        free, running = list(pool), []
        while waiting or running:
            if waiting and (free or not pool) and (not running or waiting[-1][0] <= running[0][0]):
                due, number = waiting.pop()
                worker = free.pop(0) if pool else self.hire()
                steps = self._handle(worker, number, due, handler)
                next(steps)
            else:
                _, number, worker, steps = heapq.heappop(running)
                if next(steps, steps) is steps:
                    free.append(worker)
                    continue
            heapq.heappush(running, (worker.thread.now, number, worker, steps))
        return self


def processes(handler, threads=1):
    """Three worker processes, each with a GPU of its own, that get 200, 150 and 100 requests."""
    servers = []
    for number, count in enumerate((200, 150, 100), 1):
        server = Server(threads, pid=1000 * number, uuids=[f"GPU-{number}"], seed=number)
        servers.append(server.serve(arrivals(count, 300 * MS // count, number), handler))
    return servers
