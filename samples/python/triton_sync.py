"""A Triton kernel with a synchronize after every launch. The fixed form has none."""

import torch
import triton
import triton.language as tl
from sample import Sample, host_work, main

BLOCK = 1024
BLOCKS = 2048


@triton.jit
def advance(cells: tl.tensor, rounds: int, size: tl.constexpr) -> None:
    at = cells + tl.program_id(0) * size + tl.arange(0, size)
    x = tl.load(at)
    for _ in range(rounds):
        x = 1.9 - x * x
    tl.store(at, x)


def simulate(sample: Sample) -> list[float]:
    cells = torch.linspace(0, 1, BLOCKS * BLOCK, device="cuda")
    advance[(BLOCKS,)](cells, 3200, BLOCK)
    for _ in sample.steps(300, torch.cuda.synchronize):
        host_work(120)
        advance[(BLOCKS,)](cells, 3200, BLOCK)
        if not sample.fixed:
            torch.cuda.synchronize()  # expect: explicit-sync
    return list(cells[:BLOCK].tolist())


if __name__ == "__main__":
    main(simulate)
