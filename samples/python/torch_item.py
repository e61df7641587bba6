"""An eager training loop that logs loss.item(), which waits for the GPU, so the next batch is
prepared beside an idle GPU. The fixed form keeps the losses on the GPU until the end."""

import torch
from models import Trainer
from sample import Sample, host_work, main


def train(sample: Sample) -> list[float]:
    trainer = Trainer(width=1024, layers=3)
    batch = torch.rand(6144, 1024, device="cuda")
    losses = []
    for _ in sample.steps(60, torch.cuda.synchronize):
        host_work(1000)
        loss = trainer.step(batch)
        losses.append(loss if sample.fixed else loss.item())  # expect: hidden-sync explicit-sync
    return torch.stack(losses).tolist() if sample.fixed else losses


if __name__ == "__main__":
    main(train)
