"""Short epochs from a DataLoader whose forked workers start anew for each, while the GPU waits.
The fixed form keeps them with persistent_workers. A step is an epoch."""

import torch
from models import perceptron
from sample import Sample, main


@torch.no_grad()
def evaluate(sample: Sample) -> float:
    model = perceptron(width=1024, layers=4)
    loader = torch.utils.data.DataLoader(
        torch.utils.data.TensorDataset(torch.rand(8, 16, 1024)),
        batch_size=None,
        num_workers=2,
        multiprocessing_context="fork",
        pin_memory=True,
        persistent_workers=sample.fixed,
    )
    total = torch.zeros((), device="cuda")
    for _ in sample.steps(8, torch.cuda.synchronize):
        for (rows,) in loader:  # expect: idle-gap
            batch = rows.to("cuda", non_blocking=True)  # expect: idle-gap
            total += model(batch.repeat(256, 1)).mean()
    return float(total)


if __name__ == "__main__":
    main(evaluate)
