"""Inference on batches that are uploaded from pageable memory. The fixed form pins them."""

import torch
from models import perceptron
from sample import Sample, main


@torch.no_grad()
def infer(sample: Sample) -> list[float]:
    model = perceptron(width=1024, layers=2)
    batch = torch.rand(8192, 1024)
    if sample.fixed:
        batch = batch.pin_memory()
    for _ in sample.steps(50, torch.cuda.synchronize):
        on_gpu = batch.to("cuda", non_blocking=True)  # expect: pageable-copy
        scores = model(on_gpu)
    return list(scores[0].tolist())


if __name__ == "__main__":
    main(infer)
