"""Small programs with a known cause, for the tests of the report's formats."""

from .program import MS, US, Program

MARKUP = "</script><img src=x onerror=alert(1)><!--"
SPIKES = (60, 140)


def temp_buffer(fixed=False, iterations=200, file="filter.cu", line=88, kernel="blur", **meta):
    """A cudaFree in each iteration waits for the kernel, so the host's work meets an idle GPU."""
    program = Program(noise=0.01, **meta)
    main = program.main
    with main.frame("main.cu:41 main"):
        for _ in range(iterations):
            if not fixed:
                main.malloc(8 << 20, at=f"{file}:{line - 9} smooth")
            main.launch(kernel, 230 * US, at=f"{file}:{line - 8} smooth")
            if not fixed:
                main.free(8 << 20, at=f"{file}:{line} smooth")
            main.work(150 * US)
    main.sync(at="main.cu:50 main")
    return program


def frames(label="frame", kernel="filter"):
    """A loop paced at 10 ms, in which host code delays the frames in SPIKES by 4 ms."""
    program = Program(noise=0.01)
    main = program.main
    for index in range(200):
        main.wait_until(program.start + (index + 1) * 10 * MS)
        with main.range(label):
            main.launch(kernel, 400 * US, at="audio.cu:20 process")
            main.work(4 * MS if index in SPIKES else 10 * US)
            main.launch("mix", 300 * US, at="audio.cu:22 process")
            main.sync(at="audio.cu:23 process")
    return program


def rare_pause(every, period=0):
    """Host code leaves the GPU idle in one iteration of `every`. With a period, it is paced."""
    program = Program(noise=0.01)
    main = program.main
    for index in range(30 * every):
        main.wait_until(program.start + index * period)
        main.launch("step", 200 * US, at="main.cu:20 main")
        main.sync(at="main.cu:21 main")
        main.work(every * 200 * US if index % every == every // 2 else 2 * US)
        main.launch("mix", 200 * US, at="main.cu:30 main")
        main.sync(at="main.cu:31 main")
    return program


def full_queue():
    """More events than a page keeps, from a host that is a whole queue of launches ahead."""
    program = Program()
    for _ in range(35_000):
        program.main.launch("step", 100 * US, at="main.cu:7 main")
    program.main.sync(at="main.cu:9 main")
    return program


def operator(name):
    """The frame of one of PyTorch's."""
    return f"/venv/lib/python3.12/site-packages/torch/lib/libtorch_cpu.so!at::_ops::{name}::call()"


def training():
    """Two uses of aten::mm from one line, and an aten::item of two calls, in each of 50 steps."""
    program = Program()
    main = program.main
    with main.frame("train.py:40 fit", "train.py:30 epoch"):
        for _ in range(50):
            for _ in range(2):
                main.work(100 * US)
                main.launch("gemm", 200 * US, at=["train.py:12 attention", operator("mm")])
            with main.frame("train.py:14 step", operator("item")):
                main.copy(4, "device", "pinned", program.legacy[0])
                main.sync(program.legacy[0])
    return program
