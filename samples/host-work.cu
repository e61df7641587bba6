/* A token generator that schedules its next batch on the host after each step, while the GPU has
 * nothing to do. The fixed form schedules while the GPU works. */
#include "sample.cuh"

void run()
{
    int rounds = full_rounds(option("work", 300)), schedule_us = option("host", 200);
    Field state;
    HostBuffer token(sizeof(float));
    Stream stream;

    for (Steps step(option("steps", 200)); step.next();) {
        if (!fixed)
            host_work(schedule_us);
        advance<<<state.blocks, BLOCK, 0, stream>>>(state.cells, rounds); // expect: idle-gap
        CHECK(cudaMemcpyAsync(token.values, state.cells, 4, cudaMemcpyDeviceToHost, stream));
        if (fixed)
            host_work(schedule_us);
        CHECK(cudaStreamSynchronize(stream)); // expect: idle-gap explicit-sync
        report_result(token.values, sizeof(float));
        issued.kernels++;
        issued.copies++;
    }
    report_figure("planted_ns", schedule_us * 1000L);
}
