/* A solver that gives cudaFreeAsync a buffer from cudaMalloc, as cuSPARSE does with its own. That
 * is legal, and it crashes a profiler that asks CUPTI 13.0 for records of memory. The fixed form
 * takes the buffer from the stream's pool. Neither is inside the loop, so there is nothing to find.
 */
#include "sample.cuh"

void run()
{
    int rounds = full_rounds(option("work", 200));
    Stream stream;
    Field field;
    float *start;
    if (fixed)
        CHECK(cudaMallocAsync(&start, field.bytes, stream));
    else
        CHECK(cudaMalloc(&start, field.bytes));
    seed<<<field.blocks, BLOCK, 0, stream>>>(start);
    CHECK(cudaMemcpyAsync(field.cells, start, field.bytes, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaFreeAsync(start, stream));
    issued.kernels++;
    issued.copies++;

    for (Steps step(option("steps", 100)); step.next();) {
        advance<<<field.blocks, BLOCK, 0, stream>>>(field.cells, rounds);
        issued.kernels++;
    }
    field.report();
}
