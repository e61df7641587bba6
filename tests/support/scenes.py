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
