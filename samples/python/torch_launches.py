"""Eager inference through many small layers, where Python and the launches take far longer than the
kernels. The fixed form replays a CUDA graph."""

import torch
from models import perceptron
from sample import Sample, main


@torch.no_grad()
def infer(sample: Sample) -> list[float]:
    model = perceptron(width=128, layers=24)
    request = torch.rand(16, 128, device="cuda")
    answer = model(request)
    if sample.fixed:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            answer = model(request)
    for _ in sample.steps(150, torch.cuda.synchronize):
        if sample.fixed:
            graph.replay()
        else:
            answer = model(request)  # expect: launch-bound
    return list(answer[0].tolist())


if __name__ == "__main__":
    main(infer)
