"""The stated slowdown, on simulated programs whose tracer adds what it does on an H100."""

import pytest

from analysis.machine import length, machine
from support.program import MS, US


def slowdowns(analyse, run, **added):
    """What the report states, and what is true. run(program, traced) makes the calls."""
    untraced, traced = machine(), machine(tracer=2 * US)
    for name, ns in added.items():
        traced.meta[f"cost.traced_{name}"] += ns
    for program in (untraced, traced):
        run(program, program is traced)
        program.main.sync(at="main.cu:99 main")
    return analyse(traced)["verdict"]["tracing_added"], length(traced) / length(untraced) - 1


@pytest.mark.parametrize("nodes", [3, 300])
def test_a_graphs_launch_costs_more_for_each_node(analyse, nodes):
    def run(program, traced):
        program.version = 2
        for node in range(nodes):
            program.add("graph_nodes", id=node + 1, graph=1, kind="kernel")
        for _ in range(200):
            cost = 4 * US + traced * (3 * US + 400 * (nodes - 1))
            program.main.graph(100 * US, cost=cost, at="app.cu:21 step")
            program.main.sync(at="app.cu:22 step")

    stated, true = slowdowns(analyse, run, graph_launch=3 * US, graph_launch_node=400)
    assert stated == pytest.approx(true, abs=0.03)


def test_making_a_graph_takes_twice_as_long(analyse):
    def run(program, traced):
        for _ in range(200):
            for api in ("cudaGraphInstantiate", "cudaGraphExecDestroy"):
                program.main.call(api, (1 + traced) * 150 * US, at="app.cu:20 step")
            program.main.launch("step", 50 * US, at="app.cu:21 step")

    stated, true = slowdowns(analyse, run, graph_launch=3 * US)
    assert stated == pytest.approx(true, abs=0.03) and true > 0.9


def test_threads_that_contend_wait_for_each_others_tracing(analyse):
    def run(program, traced):
        threads = [program.main, *(program.thread() for _ in range(3))]
        streams = [program.stream() for _ in threads]
        for _ in range(300):
            for thread, stream in zip(threads, streams):
                cost = 4 * program.launch_cost
                thread.launch("step", 1 * US, stream, grid=1, cost=cost, at="app.cu:21 work")

    stated, true = slowdowns(analyse, run)
    assert stated == pytest.approx(true, abs=0.03)


def test_the_slowdown_is_the_whole_loops_and_not_its_busiest_stretchs(analyse):
    def run(program, traced):
        for step in range(30000):
            program.main.launch("step", 1 * US, grid=1, at="app.cu:21 work")
            if step == 29000:
                program.main.work(400 * MS)

    stated, true = slowdowns(analyse, run)
    assert stated == pytest.approx(true, abs=0.03) and true < 0.15


def test_the_start_of_each_threads_tracing_counts(analyse):
    def run(program, traced):
        for _ in range(50):
            worker = program.thread()
            with worker.delay("tracer"):
                worker.work(traced * 200 * US + 1)
            worker.launch("step", 10 * US, at="app.cu:21 work")
            worker.sync(at="app.cu:22 work")
            program.main.wait_until(worker.now + 200 * US)

    stated, true = slowdowns(analyse, run)
    assert stated == pytest.approx(true, abs=0.05) and true > 0.8
