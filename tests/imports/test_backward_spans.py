"""A profiler's sequence numbers tie each backward step to its forward operator."""

import sqlite3
from contextlib import closing

import pytest
from analysis.training import read_calls
from support.foreign import SESSION, Export, kineto, write_json
from support.program import US, Program

EVALUATE = "autograd::engine::evaluate_function: "


class Profile:
    """A training program as the spans that a profiler gives."""

    def __init__(self):
        self.program, self.spans = Program(), []
        self.main, self.engine = self.program.main, self.program.thread()

    def span(self, thread, names, inside, **arguments):
        """Nested spans, of which the innermost has the arguments."""
        start = thread.now
        thread.work(2 * US)
        if len(names) > 1:
            self.span(thread, names[1:], inside, **arguments)
        else:
            inside()
        thread.work(2 * US)
        self.spans.append((thread.id, start, thread.now, names[0], {} if names[1:] else arguments))

    def operator(self, thread, names, kernel, sequence, origin=0):
        numbers = {"sequence": sequence, "origin": origin}
        self.span(thread, names, lambda: thread.launch(kernel, 5 * US), **numbers)

    def backward(self, caller, *steps):
        """Each is a name, a kernel, a sequence number and an origin. No call comes before them."""

        def run():
            self.engine.wait_until(self.main.now + 30 * US)
            for name, *rest in steps:
                self.operator(self.engine, [EVALUATE + name, name], *rest)
            self.main.wait_until(self.engine.now + 30 * US)

        self.span(self.main, [caller, "torch/_tensor.py(570): backward"], run)

    def write_kineto(self):
        document = kineto(self.program)
        for thread, start, end, name, numbers in self.spans:
            is_python = "): " in name or name.startswith("nn.Module")
            keys = {"sequence": "Sequence number", "origin": "Fwd thread id"}
            event = dict(ph="X", cat="python_function" if is_python else "cpu_op", name=name)
            event.update(pid=1000, tid=thread, ts=(start - SESSION) / US, dur=(end - start) / US)
            document["traceEvents"].append(event | {"args": {keys[k]: numbers[k] for k in numbers}})
        return write_json(document)

    def write_nsys(self):
        export = Export(self.program)
        for thread, start, end, name, numbers in self.spans:
            label = name + (f", seq = {numbers['sequence']}" if numbers else "") + ", op_id = 1"
            times = dict(start=start - SESSION, end=end - SESSION, globalTid=(1000 << 24) + thread)
            export.add("NVTX_EVENTS", eventType=59, text=label, **times)
        return export.write()


def module(name, line):
    call = "torch/nn/modules/module.py(1740): _call_impl"
    return ["train.py(1): main", f"nn.Module: {name}_0", call, f"model.py({line}): forward"]


def two_layers(steps=3):
    profile = Profile()
    main = profile.main
    for first in range(0, 2 * steps, 2):
        profile.operator(main, ["train.py(5): prepare", "aten::mul"], "scale", first)
        profile.operator(main, [*module("Self_Attention", 10), "aten::mul"], "attend", first)
        profile.operator(main, [*module("Mlp", 20), "aten::mul"], "mix", first + 1)
        profile.backward("train.py(30): one", ("MulBackward0", "grad_mix", first + 1, 1))
        profile.backward(
            "train.py(40): other",
            ("MulBackward0", "grad_attend", first, 1),
            ("torch::autograd::AccumulateGrad", "grad_add", -1),
        )
    return profile


def gradients(build, trace):
    return {
        (call.work, call.step, call.waiter, call.backward, call.forward)
        for call in read_calls(build, trace)
        if call.work.startswith("grad_")
    }


@pytest.mark.parametrize("imported", [False, True])
def test_pytorchs_profiler_gives_both_lines_and_the_classes(build, gapscope, imported):
    trace = two_layers().write_kineto()
    if imported:
        gapscope("import", trace, "-o", trace := "imported.gapscope")
    assert gradients(build, trace) == {
        ("grad_mix", "MulBackward0", "1000", "train.py:30", "model.py:20"),
        ("grad_attend", "MulBackward0", "1000", "train.py:40", "model.py:10"),
        ("grad_add", "AccumulateGrad", "1000", "train.py:40", ""),
    }
    functions = {call.function for call in read_calls(build, trace)}
    assert functions == {"", "prepare", "Self_Attention.forward", "Mlp.forward"}


def test_a_forward_that_is_called_directly_has_no_class(build):
    profile = Profile()
    direct = [*module("Outer", 10), "model.py(20): forward", "aten::mul"]
    profile.operator(profile.main, direct, "scale", 0)
    assert [call.function for call in read_calls(build, profile.write_kineto())] == ["forward"]


def test_each_thread_has_its_own_numbers(build):
    """The engine makes steps of its own where it computes a checkpoint again."""
    profile = Profile()
    for thread, first in [(profile.main, 5), (profile.engine, 6)]:
        for number in first, first + 1:
            names = [f"model.py({thread.id + number}): layer", "aten::mul"]
            profile.operator(thread, names, "layer", number)
        profile.engine.wait_until(profile.main.now)
    profile.main.wait_until(profile.engine.now)
    steps = [(7, 2), (6, 2), (6, 1), (5, 1), (4, 1)]
    profile.backward("train.py(1): main", *(("MulBackward0", "grad_%d%d" % s, *s) for s in steps))
    found = {work: forward for work, *_, forward in gradients(build, profile.write_kineto())}
    lines = {"72": "1008", "62": "1007", "61": "1006", "51": "1005"}
    assert found == {f"grad_{k}": f"model.py:{lines[k]}" for k in lines} | {"grad_41": ""}


def test_nsight_systems_gives_the_forward_operator(gapscope):
    profile = Profile()
    profile.operator(profile.main, ["aten::to"], "convert", 3)
    profile.operator(profile.main, ["aten::linear", "aten::addmm"], "gemm", 3)
    profile.backward("step", ("AddmmBackward0", "grad_gemm", 3), ("MulBackward0", "grad_mul", 2))
    gapscope("import", profile.write_nsys(), "-o", "run.gapscope")
    rows = "SELECT thread, function FROM backward_spans JOIN stack_lines USING (stack)"
    with closing(sqlite3.connect("run.gapscope")) as trace:
        assert sorted(trace.execute(rows)) == [(1001, "aten::addmm"), (1001, "aten::linear")]
