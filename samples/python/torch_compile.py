"""A compiled step whose result is tested on the host after every call, which waits for the GPU.
The fixed form keeps the count on the GPU."""

import torch
from sample import Sample, host_work, main


@torch.compile
def relax(cells: torch.Tensor) -> torch.Tensor:
    return torch.sin(cells * 3) * 0.5 + cells * 0.25


def simulate(sample: Sample) -> int:
    cells = relax(torch.linspace(0, 1, 1 << 27, device="cuda"))
    crossings = torch.zeros((), dtype=torch.int64, device="cuda") if sample.fixed else 0
    for _ in sample.steps(200, torch.cuda.synchronize):
        host_work(250)
        cells = relax(cells)
        crossed = cells[-1] > 0.5
        crossings += crossed if sample.fixed else bool(crossed)  # expect: hidden-sync explicit-sync
    return int(crossings)


if __name__ == "__main__":
    main(simulate)
