"""Makes the pages that timeline.test.js tries in headless Chromium."""

from support import foreign, scenes
from support.program import MS, US, Program


def large():
    """More events than a page keeps."""
    program = scenes.frames()
    main = program.main
    for _ in range(35_000):
        main.launch("tail", 5 * US)
    return program


def ahead():
    """The last kernel starts a second after its launch."""
    program = Program()
    for _ in range(10):
        program.main.launch("step", 100 * MS, at="main.cu:7 main")
    program.main.work(100 * US)
    program.main.launch("last", 5 * US, at="last.cu:3 finish")
    program.main.sync(at="main.cu:9 main")
    return program


def graph():
    program = Program(facts=True)
    nodes = [("gemm", 20, "mm"), ("softmax", 21, "softmax"), ("gemm", 22, "mm")]
    for number, (_, line, operator) in enumerate(nodes, 1):
        stack = program.stack([f"model.py:{line} forward", scenes.operator(operator)])
        program.add("graph_nodes", id=number, graph=1, kind="kernel", stack=stack)
    for _ in range(20):
        first = program.main.launch("gemm", 300 * US, api="cudaGraphLaunch", at="serve.py:9 serve")
        first.update(node=1, end_ns=first["start_ns"] + 100 * US)
        for number, (name, _, _) in enumerate(nodes[1:], 1):
            times = {key: first[key] + number * 100 * US for key in ("start_ns", "end_ns")}
            shape = program.intern("shapes", kind="kernel", name=name)
            program.add("gpu_ops", **{**first, **times, "shape": shape, "node": number + 1})
        program.main.sync(at="serve.py:10 serve")
    return program


def crowded():
    """Each step has a thread and a stream of its own."""
    program = Program()
    for step in range(300):
        thread, stream = program.thread(), program.stream()
        thread.launch(f"step_{step}_", 100 * US, stream, at="main.cu:7 work")
        thread.sync(stream, at="main.cu:8 work")
        program.main.wait_until(thread.now)
    return program


def imported():
    """PyTorch's profiler gives some threads the low half of a handle as their id."""
    program = Program()
    worker = program.thread()
    worker.id = -247463936
    stream = program.stream()
    for _ in range(50):
        program.main.launch("step", 100 * US)
        program.main.sync()
        program.main.work(100 * US)
        worker.wait_until(program.main.now - 50 * US)
        worker.launch("side", 5 * US, stream)
    return foreign.write_json(foreign.kineto(program))


def test_timeline_in_chromium(gapscope, chromium):
    programs = dict(slow=scenes.temp_buffer(), large=large(), ahead=ahead(), graph=graph())
    programs.update(torch=scenes.training(), far=scenes.full_queue(), crowded=crowded())
    for name, program in programs.items():
        options = ["--deadline=2ms", "--loop=nvtx:frame"] if name == "large" else []
        gapscope("report", *options, "-o", f"{name}.html", program.write(f"{name}.gapscope"))
    gapscope("report", "-o", "imported.html", imported())
    chromium("timeline")
