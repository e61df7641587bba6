"""Ranks that meet in an allreduce after every step: mpirun -n 4 python3 mpi_ranks.py slow

In the slow form one rank (straggler=2) has far more GPU work, and the others wait for it. The fixed
form shares the same work evenly. The ranks may share one GPU."""

import cupy
from mpi4py import MPI
from sample import Sample, main

ROUNDS = 20_000
EXTRA_ROUNDS = 400_000
WORLD = MPI.COMM_WORLD

advance = cupy.ElementwiseKernel(
    "int32 rounds", "float32 x", "for (int r = 0; r < rounds; r++) x = 1.9f - x * x", "advance"
)


def simulate(sample: Sample) -> int:
    rounds, done = ROUNDS, 0
    if sample.fixed:
        rounds += EXTRA_ROUNDS // WORLD.size
    elif WORLD.rank == sample.option("straggler", 2):
        rounds += EXTRA_ROUNDS
    cells = advance(1, cupy.zeros(1 << 18, dtype=cupy.float32))
    wait = cupy.cuda.Stream.null.synchronize
    WORLD.Barrier()
    for _ in sample.steps(40, wait):
        advance(rounds, cells)
        wait()
        done += WORLD.allreduce(rounds)
    return done


if __name__ == "__main__":
    main(simulate, silent=WORLD.rank != 0)
