"""A Numba kernel that is given a NumPy array, which is copied to the GPU and back around every
launch. The fixed form moves it once."""

import warnings

import numpy
from numba import cuda
from sample import Sample, main

BLOCK = 256
BLOCKS = 8192

# NumPy 2.5 dropped this alias, and releases of numba-cuda from before then still look it up.
vars(numpy).setdefault("row_stack", numpy.vstack)


@cuda.jit
def advance(cells: numpy.ndarray, rounds: int) -> None:
    i = cuda.grid(1)
    x = cells[i]
    for _ in range(rounds):
        x = numpy.float32(1.9) - x * x
    cells[i] = x


def simulate(sample: Sample) -> list[float]:
    warnings.filterwarnings("ignore", "Host array used in CUDA kernel")
    cells = numpy.linspace(0, 1, BLOCKS * BLOCK, dtype=numpy.float32)
    if sample.fixed:
        cells = cuda.to_device(cells)
    advance[BLOCKS, BLOCK](cells, 1)
    for _ in sample.steps(60, cuda.synchronize):
        advance[BLOCKS, BLOCK](cells, 4000)  # expect: pageable-copy hidden-sync repeated-setup
    return list((cells.copy_to_host() if sample.fixed else cells)[:BLOCK].tolist())


if __name__ == "__main__":
    main(simulate)
