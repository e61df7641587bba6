/* A kernel that launches a kernel for each row. CUPTI does not trace launches made on the GPU, so
 * a report must say that they are missing, and not call their time idle. The fix is one grid. */
#include "sample.cuh"

constexpr int ROW_BLOCKS = 4;

__global__ void for_each_row(float *cells, int rounds)
{
    advance<<<ROW_BLOCKS, BLOCK, 0, cudaStreamFireAndForget>>>(
        cells + blockIdx.x * ROW_BLOCKS * BLOCK, rounds);
}

void run()
{
    int rows = full_grid() / ROW_BLOCKS, rounds = full_rounds(option("work", 100));
    Field field(rows * ROW_BLOCKS);
    issued.unknown = !fixed;

    for (Steps step(option("steps", 60)); step.next();) {
        if (fixed)
            advance<<<field.blocks, BLOCK>>>(field.cells, rounds);
        else
            for_each_row<<<rows, 1>>>(field.cells, rounds);
        issued.kernels++;
    }
    field.report();
}
