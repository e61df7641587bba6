/* A kernel that leaves most of the GPU's warp slots empty:
 *   limit=shared  each block reserves 48 KiB of shared memory and uses 1; the fixed form takes 1
 *   limit=grid    a quarter as many blocks as SMs; the fixed form launches a full grid
 * With block=128, four times the occupancy gains nothing: a quarter of the slots already keeps the
 * arithmetic units busy. A launch trace cannot tell that case from the others. */
#include "sample.cuh"

__global__ void advance_tiles(float *cells, int count, int rounds)
{
    extern __shared__ float tile[];
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
        tile[threadIdx.x] = orbit(cells[i], rounds);
        __syncthreads();
        cells[i] = tile[threadIdx.x ^ 1];
        __syncthreads();
    }
}

void run()
{
    enum {
        SHARED,
        GRID
    };
    int limit = choice("limit", "shared|grid");
    int rounds = full_rounds(option("work", 200)), block = option("block", 64);
    if (block != 64 && block != 128 && block != 256)
        fail(__FILE__, __LINE__, "block=64|128|256", cudaErrorInvalidValue);
    Field field;
    int count = field.blocks * BLOCK;
    int grid = !fixed && limit == GRID ? sm_count() / 4 + 1 : count / block;
    size_t shared = !fixed && limit == SHARED ? 48 << 10 : 1 << 10;

    for (Steps step(option("steps", 200)); step.next();) {
        advance_tiles<<<grid, block, shared>>>(field.cells, count, rounds); // expect: low-occupancy
        issued.kernels++;
    }
    field.report();
}
