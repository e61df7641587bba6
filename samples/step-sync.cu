/* A simulation that synchronises after every kernel, though the host reads nothing in between.
 * What dropping the sync is worth depends on the kernel: much at work=15, and nothing at work=2000,
 * where the host is blocked just as long but the GPU works throughout. */
#include "sample.cuh"

void run()
{
    int rounds = full_rounds(option("work", 15));
    Field field;
    Stream stream;

    for (Steps step(option("steps", 800)); step.next();) {
        nvtxRangePushA("step");
        advance<<<field.blocks, BLOCK, 0, stream>>>(field.cells, rounds);
        issued.kernels++;
        if (!fixed)
            CHECK(cudaStreamSynchronize(stream)); // expect: explicit-sync
        nvtxRangePop();
    }
    field.report();
}
