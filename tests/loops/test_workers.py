"""Threads that run the same code are one loop; threads that take turns are too."""

import pytest
from support.program import MS, US, Program


def serve(thread, stream, duration):
    thread.launch("infer", duration, stream, at="server.cu:30 handle")
    thread.sync(stream, at="server.cu:31 handle")


def test_workers_have_one_distribution_and_one_finding(analyse):
    program = Program(noise=0.02)
    workers = [(program.thread(), program.stream()) for _ in range(8)]
    for request in range(400):
        thread, stream = workers[request % 8]
        thread.wait_until(program.start + request * MS)
        serve(thread, stream, 900 * US if request == 203 else 200 * US)
    report = analyse(program, "--deadline", "500us")
    (loop,) = report["loops"]
    assert (loop["threads"], loop["iterations"], loop["deadline_misses"]) == (8, 400, 1)
    assert loop["latency"]["p50_ns"] == pytest.approx(210 * US, rel=0.05)
    assert [slow["index"] for slow in loop["slow"]] == [203]
    assert [finding["rule"] for finding in report["findings"]].count("jitter") == 1


def test_a_thread_for_each_request_is_a_loop(analyse):
    program = Program(noise=0.02)
    stream = program.stream()
    for _ in range(300):
        thread = program.thread()
        serve(thread, stream, 200 * US)
        program.main.wait_until(thread.now + 50 * US)
    report = analyse(program)
    assert report["has_main_loop"]
    assert (report["loops"][0]["threads"], report["loops"][0]["iterations"]) == (300, 300)


def test_the_thread_that_sets_the_other_off_has_the_loop(analyse):
    """Four backward passes to each optimiser step, each of which waits for the GPU."""
    program = Program()
    main, autograd = program.main, program.thread()
    for _ in range(20):
        for _ in range(4):
            main.launch("forward", 20 * US, at="train.py:16 main")
            autograd.wait_until(main.now + 30 * US)
            for layer in range(6):
                autograd.launch(f"backward_{layer}", 20 * US)
            autograd.sync()
            main.wait_until(autograd.now + 30 * US)
        for part in range(6):
            main.launch(f"adam_{part}", 20 * US, at="train.py:18 main")
        main.sync(at="train.py:19 main")
    loops = analyse(program)["loops"]
    assert {loop["thread"] for loop in loops} == {main.id}
