"""Trains two models in turn. The backward pass of each marked line has a step that no other has.
With a file's name, PyTorch's profiler writes its trace there."""

import contextlib
import sys

import torch
from torch.cuda import nvtx


def first(batch, weights):
    hidden = batch @ weights  # top: MmBackward0
    hidden = torch.tanh(hidden)  # top: TanhBackward0
    return torch.softmax(hidden, 1)  # top: SoftmaxBackward0


def second(batch, scales):
    return torch.sigmoid(batch * scales)  # top: SigmoidBackward0


def train():
    batch = torch.rand(2048, 1024, device="cuda")
    weights = torch.rand(1024, 1024, device="cuda", requires_grad=True)
    scales = torch.rand(1024, device="cuda", requires_grad=True)
    for _ in range(20):
        with nvtx.range("first"):
            loss = first(batch, weights).square().sum()
            loss.backward()  # top: first pass
        with nvtx.range("second"):
            loss = second(batch, scales).sum()
            loss.backward()  # top: second pass
        weights.grad = scales.grad = None
        loss.item()


with torch.profiler.profile(with_stack=True) if sys.argv[1:] else contextlib.nullcontext() as run:
    train()
if run:
    run.export_chrome_trace(sys.argv[1])
