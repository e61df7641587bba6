/* Flags in pinned memory are cleared with cudaMemset after each step. On device memory that call
 * returns at once; on pinned memory it waits for the GPU. The fixed form uses cudaMemsetAsync. */
#include "sample.cuh"

constexpr size_t FLAG_BYTES = 256;

void run()
{
    int rounds = full_rounds(option("work", 150)), host_us = option("host", 100);
    Field field;
    HostBuffer flags(FLAG_BYTES);

    for (Steps step(option("steps", 400)); step.next();) {
        host_work(host_us);
        advance<<<field.blocks, BLOCK>>>(field.cells, rounds);
        if (fixed)
            CHECK(cudaMemsetAsync(flags.values, 0, FLAG_BYTES));
        else
            CHECK(cudaMemset(flags.values, 0, FLAG_BYTES)); // expect: hidden-sync
        issued.kernels++;
        issued.memsets++;
    }
    field.report();
}
