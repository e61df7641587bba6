"""The autograd engine's calls are tied to backward() and to their forward lines, or to nothing."""

import json
import random

import pytest
from support.program import MS, US, Program

from .training import (
    AUTOGRAD,
    BINDING,
    ENGINE,
    GRAD,
    LIBRARY,
    STEPS,
    TORCH,
    Trainer,
    dispatch,
    read_calls,
    step_frames,
)


def ties(calls, field):
    """For each gradient's kernel, all that its calls say."""
    found = {}
    for call in calls:
        found.setdefault(call.work, set()).add(getattr(call, field).removeprefix("train.py:"))
    return found


def true_lines(*lines):
    return {f"grad_{line}": {str(line)} for line in lines}


def training(body, steps=6):
    trainer = Trainer()
    for step in range(steps):
        body(trainer, step)
        trainer.update()
    return trainer


@pytest.mark.parametrize("through", [{}, {"through": GRAD}], ids=["backward", "grad"])
def test_the_call_before_the_pass_shows_its_line(build, through):
    def body(trainer, _):
        trainer.operate("addmm", 10)
        trainer.backward(20, **through)

    trainer = training(body)
    found = {(call.waiter, call.backward, call.site) for call in trainer.gradients(build)}
    assert found == {(str(trainer.thread.id), "train.py:20", "train.py:20")}


def test_other_calls_are_tied_to_nothing(build):
    trainer = training(lambda each, _: (each.operate("addmm", 10), each.backward(20)))
    calls = [one for one in read_calls(build, trainer.program.write()) if "grad" not in one.work]
    assert {(call.waiter, call.backward, call.forward) for call in calls} == {("0", "", "")}


def test_one_sample_shows_the_line_of_every_pass_between_the_same_calls(build):
    def body(trainer, step):
        trainer.operate("addmm", 10)
        trainer.backward(20, fills=False, sampled=step == 3)

    assert ties(training(body).gradients(build), "backward") == {"grad_10": {"20"}}


def test_with_no_sight_of_backward_there_is_the_thread_and_the_forward_line(build):
    trainer = training(lambda each, _: (each.operate("addmm", 10), each.backward(20, fills=False)))
    found = {(call.waiter, call.backward, call.site) for call in trainer.gradients(build)}
    assert found == {(str(trainer.thread.id), "", "train.py:10")}


def test_a_pass_that_follows_another_with_no_call_between_does_not_get_its_line(build):
    def body(trainer, step):
        trainer.operate("addmm", 10)
        trainer.operate("relu_", 11)
        trainer.backward(20, nodes=1, sampled=step == 1)
        trainer.backward(21, fills=False, sampled=step == 2)

    found = ties(training(body).gradients(build), "backward")
    assert found == {"grad_11": {"20", ""}, "grad_10": {""}}


def test_a_gan_has_two_lines_and_its_generator_ran_before_both(build):
    def body(trainer, _):
        trainer.operate("addmm", 10)
        trainer.operate("relu_", 11)
        trainer.operate("addmm", 12)
        trainer.operate("_log_softmax", 13)
        trainer.backward(20, nodes=2)
        trainer.operate("addmm", 14)
        trainer.backward(21)

    calls = training(body).gradients(build)
    lines = {10: "21", 11: "21", 12: "20", 13: "20", 14: "21"}
    assert ties(calls, "backward") == {f"grad_{at}": {line} for at, line in lines.items()}
    # Each pass has one product fewer than came before it.
    assert ties(calls, "forward") == true_lines(10, 11, 13) | {"grad_12": {""}, "grad_14": {""}}


@pytest.mark.parametrize("own_streams", [True, False])
def test_threads_that_are_in_backward_at_once_are_told_apart_by_their_streams(build, own_streams):
    program = Program(facts=True)
    streams = [program.stream() if own_streams else None for _ in range(2)]
    one = Trainer(program, stream=streams[0])
    other = Trainer(program, program.thread(), one.engine, streams[1])
    for _ in range(4):
        other.thread.wait_until(one.thread.now)
        one.operate("addmm", 10)
        other.operate("addmm", 11)
        with one.waiting(20), other.waiting(21):
            one.differentiate("addmm", 10)
            other.differentiate("addmm", 11)
    found = {(call.work, call.waiter, call.backward) for call in one.gradients(build)}
    assert found == {
        (f"grad_1{n}", str(each.thread.id), f"train.py:2{n}")
        if own_streams
        else (f"grad_1{n}", "0", "")
        for n, each in enumerate([one, other])
    }


def test_several_of_the_engines_threads_work_for_one_line(build):
    first = Trainer()
    second = Trainer(first.program)
    for _ in range(4):
        first.operate("addmm", 10)
        with first.waiting(20):
            first.differentiate("addmm", 10)
            second.engine.wait_until(first.engine.now)
            second.differentiate("relu_", 11)
            first.engine.wait_until(second.engine.now)
    assert ties(first.gradients(build), "backward") == {"grad_10": {"20"}, "grad_11": {"20"}}


def test_a_checkpoint_keeps_its_own_lines_and_its_inner_pass_is_the_outer_ones(build):
    function = [f"{TORCH}/autograd/function.py:9 apply", f"{TORCH}/utils/checkpoint.py:7 backward"]
    node = [*ENGINE, f"{AUTOGRAD}PyNode::apply(variable_list&&)"]

    def body(trainer, _):
        trainer.operate("addmm", 10, needs_gradient=False)
        with trainer.waiting(20):
            again = [*function, "train.py:10 block", *node, BINDING, *dispatch("addmm")]
            trainer.launch(trainer.engine, "grad_again", again)
            inner = [*function, *GRAD, *node, *step_frames("AddmmBackward0")[1:]]
            trainer.launch(trainer.engine, "grad_inner", inner)

    trainer = training(body)
    trainer.program.version = 3
    for symbol in trainer.program.rows["symbols"]:
        symbol["scope"] = "CheckpointFunction" if "checkpoint" in symbol["file"] else ""
    found = {(call.step, call.backward, call.site) for call in trainer.gradients(build)}
    assert found == {
        ("CheckpointFunctionBackward", "train.py:20", "train.py:10"),
        ("AddmmBackward0", "train.py:20", "train.py:20"),
    }


def test_steps_of_one_kind_get_their_lines_by_their_order(build):
    layers = ["addmm", "addmm", "addmm", "relu_", "mul_Tensor", "_log_softmax", "nll_loss_forward"]

    def body(trainer, _):
        for line, operator in enumerate(layers, 10):
            trainer.operate(operator, line, kernels=2)
        trainer.operate("view", 17)
        trainer.backward(20)

    found = ties(training(body).gradients(build), "forward")
    assert found == true_lines(*range(10, 17)) | {"grad_17": {""}}


def test_an_operation_that_may_have_needed_no_gradient_leaves_a_doubt(build):
    def body(trainer, _):
        trainer.operate("addmm", 10)
        trainer.operate("mul_Tensor", 11, needs_gradient=False)
        trainer.operate("mul_Tensor", 12)
        trainer.backward(20)

    assert ties(training(body).gradients(build), "forward") == true_lines(10) | {"grad_12": {""}}


def test_an_operation_whose_stack_is_cut_short_is_not_taken_for_its_neighbour(build):
    def body(trainer, _):
        trainer.operate("addmm", 9, needs_gradient=False)
        trainer.launch(trainer.thread, "deep", ["train.py:10 main", "/usr/lib/libcublas.so!gemm"])
        trainer.tape.append(("addmm", 10))
        trainer.backward(20)

    assert ties(training(body).gradients(build), "forward") == {"grad_10": {""}}


@pytest.mark.parametrize("seed", range(30))
def test_no_tie_is_wrong(build, seed):
    """Programs of any operations, which need no gradient or are left for a later pass at will."""
    chance = random.Random(seed)
    lines = [
        (chance.choice(list(STEPS)), line, chance.random() < 0.8, chance.randint(1, 3))
        for line in range(100, 140)
    ]
    middle = chance.randrange(len(lines))

    def body(trainer, _):
        for index, operation in enumerate(lines):
            if chance.random() < 0.9:
                trainer.operate(*operation)
            if index == middle and seed % 2:
                trainer.backward(20, nodes=len(trainer.tape) // 2)
        trainer.backward(21)

    tied = [call for call in training(body).gradients(build) if call.forward]
    assert len(tied) > 20
    assert [call for call in tied if call.forward != call.work.replace("grad_", "train.py:")] == []


@pytest.mark.parametrize(
    "function, step",
    [
        ("generated::ToCopyBackward0::apply(variable_list&&)", "ToCopyBackward0"),
        ("AccumulateGrad::apply(std::vector<at::Tensor>&&)", "AccumulateGrad"),
        ("CopyBackwards::apply(variable_list&&)", "CopyBackwards"),
        ("CppNode<vision::ops::(anonymous namespace)::Roi>::apply(variable_list&&)", "RoiBackward"),
        ("PyNode::apply(variable_list&&)", "PyNode"),
        ("Function<Roi>::apply(at::Tensor const&)", ""),
        ("InputBuffer::add(unsigned long)", ""),
    ],
)
def test_every_kind_of_step_is_named(build, function, step):
    trainer = Trainer()
    trainer.launch(trainer.engine, "grad_1", [*ENGINE, AUTOGRAD + function])
    assert [call.step for call in trainer.gradients(build)] == [step]


def stalling(in_pass, steps=40):
    """The engine does `in_pass` inside the gradient of line 11."""

    def body(trainer, step):
        trainer.operate("addmm", 10)
        trainer.operate("index_Tensor", 11)
        with trainer.waiting(20), trainer.engine.frame(*step_frames("IndexBackward0")):
            in_pass(trainer.engine, step)
            trainer.engine.launch("scatter", 300 * US, at=dispatch("_index_put_impl_"))

    return training(body, steps).program


def test_a_sync_in_the_pass_is_a_finding_at_backward(analyse):
    def read_size(engine, _):
        engine.launch("count", 300 * US, at=dispatch("nonzero"))
        engine.copy(4, "device", "pageable", at=dispatch("nonzero"))
        for _ in range(20):
            engine.work(10 * US)
            engine.launch("small", 2 * US, at=dispatch("arange"))

    report = analyse(stalling(read_size))
    sites = [each["site"] for each in report["findings"] + report["no_gain"]]
    assert all(site and site["line"] for site in sites), sites
    assert (20, "aten::nonzero") in [(site["line"], site["via"]) for site in sites]


def test_a_slow_iteration_and_a_failed_call_have_the_line(gapscope):
    def stumble(engine, step):
        if step % 40 == 20:
            engine.malloc(1 << 30, cost=20 * MS, result=2, at=f"{LIBRARY}!c10::allocate()")

    trace = stalling(stumble, 400).write()
    report = json.loads(gapscope("report", "--format", "json", "--deadline", "5ms", trace).stdout)
    found = [each for each in report["findings"] if "jitter" in [each["rule"], *each["also"]]]
    assert [each["site"]["line"] for each in found] == [20]
    assert [each["site"]["line"] for each in report["failed_calls"]] == [20]


def test_a_kernel_that_was_captured_in_a_pass_has_the_line(analyse):
    trainer = Trainer()
    program = trainer.program
    with trainer.waiting(20):
        captured = trainer.engine.call("cudaLaunchKernel", at=step_frames("MulBackward0"))
    program.add("graph_nodes", id=1, graph=1, kind="kernel", stack=captured["stack"])
    for _ in range(20):
        node = program.main.launch("grad_1", MS, api="cudaGraphLaunch", at="train.py:30 main")
        node["node"] = 1
    kernels = {kernel["name"]: kernel for kernel in analyse(program)["kernels"]}
    assert [each["site"]["line"] for each in kernels["grad_1"]["launchers"]] == [20]
