/* A solver logs its residual with a 4-byte cudaMemcpyAsync into a local variable. That memory is
 * pageable, so the call waits for the stream. The fixed form copies into a pinned log. */
#include "sample.cuh"

void run()
{
    int rounds = full_rounds(option("work", 40)), host_us = option("host", 30);
    int steps = option("steps", 1000);
    Field field;
    HostBuffer log(steps * sizeof(float));
    Stream stream;

    for (Steps step(steps); step.next();) {
        host_work(host_us);
        advance<<<field.blocks, BLOCK, 0, stream>>>(field.cells, rounds);
        float residual = 0;
        float *into = fixed ? &log.values[step.index] : &residual;
        // expect below: hidden-sync pageable-copy
        CHECK(cudaMemcpyAsync(into, field.cells, sizeof(float), cudaMemcpyDeviceToHost, stream));
        if (!fixed)
            log.values[step.index] = residual;
        issued.kernels++;
        issued.copies++;
    }
    report_result(log.values, steps * sizeof(float));
}
