"""A simulated PyTorch program that trains, and what the model makes of its calls."""

import subprocess
from collections import namedtuple
from contextlib import contextmanager

from support.program import US, Program

TORCH = "/usr/lib/python3/site-packages/torch"
LIBRARY = f"{TORCH}/lib/libtorch_cpu.so"
AUTOGRAD = f"{LIBRARY}!torch::autograd::"
BINDING = f"{AUTOGRAD}THPVariable_call(_object*)"
ENGINE = [f"{AUTOGRAD}Engine::thread_init(int)", f"{AUTOGRAD}Engine::evaluate_function(Node*)"]
BACKWARD = [f"{TORCH}/_tensor.py:631 backward", f"{TORCH}/autograd/__init__.py:374 backward"]
GRAD = [f"{TORCH}/autograd/__init__.py:480 grad"]
WAITING = f"{TORCH}/autograd/graph.py:841 _engine_run_backward"
STEPS = {
    "addmm": "AddmmBackward0",
    "mul_Tensor": "MulBackward0",
    "relu_": "ReluBackward0",
    "_log_softmax": "LogSoftmaxBackward0",
    "nll_loss_forward": "NllLossBackward0",
    "index_Tensor": "IndexBackward0",
    "view": "ViewBackward0",
}

Call = namedtuple("Call", "thread work ns operator function step waiter backward forward site")


def read_calls(build, trace):
    """As tests/analysis/ties.c prints them."""
    command = [build / "tests/analysis/ties", trace]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [Call(*line.split("\t")) for line in lines]


def dispatch(operator):
    recorded = f"{AUTOGRAD}VariableType::(anonymous namespace)::{operator}(Tensor const&)"
    return [f"{LIBRARY}!at::_ops::{operator}::call(Tensor const&)", recorded]


def step_frames(step):
    return [*ENGINE, f"{AUTOGRAD}generated::{step}::apply(variable_list&&)"]


class Trainer:
    """One thread's training. A gradient's kernel is named grad_LINE for its forward line."""

    def __init__(self, program=None, thread=None, engine=None, stream=None):
        self.program = program or Program(facts=True)
        self.thread = thread or self.program.main
        self.engine = engine or self.program.thread("python")
        self.stream, self.tape = stream, []

    def launch(self, thread, name, at):
        thread.work(8 * US)
        return thread.launch(name, 10 * US, self.stream, at=at)

    def operate(self, operator, line, needs_gradient=True, kernels=1):
        frames = [f"train.py:{line} main", BINDING, *dispatch(operator)]
        for number in range(0 if operator == "view" else kernels):
            self.launch(self.thread, "forward", [*frames, f"{LIBRARY}!kernel_{number}()"])
        if needs_gradient:
            self.tape.append((operator, line))

    def differentiate(self, operator, line):
        """A product has a gradient for each side."""
        for part in ["mm", "bmm"] if operator == "addmm" else ["copy_"]:
            self.launch(self.engine, f"grad_{line}", step_frames(STEPS[operator]) + dispatch(part))

    @contextmanager
    def waiting(self, line, through=BACKWARD, fills=True, sampled=False):
        """The engine works while the thread is in backward()."""
        frames = [f"train.py:{line} main", *through]
        if fills:
            self.launch(self.thread, "fill", [*frames, BINDING, dispatch("ones_like")[0]])
        self.engine.wait_until(self.thread.now + 30 * US)
        yield
        if sampled:
            sample = dict(time_ns=self.engine.now, thread=self.thread.id, state="waiting")
            self.program.add("gap_samples", stack=self.program.stack([*frames, WAITING]), **sample)
        self.thread.wait_until(self.engine.now + 30 * US)

    def backward(self, line, nodes=None, **how):
        """Of the last so many operations on the tape, or of all."""
        with self.waiting(line, **how):
            for _ in range(len(self.tape) if nodes is None else nodes):
                self.differentiate(*self.tape.pop())

    def update(self, line=90):
        self.operate("mul_Tensor", line, needs_gradient=False)

    def gradients(self, build):
        calls = read_calls(build, self.program.write())
        return [call for call in calls if call.work.startswith("grad_")]
