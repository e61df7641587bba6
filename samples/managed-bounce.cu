/* The host and a kernel take turns on managed memory, so its pages fault back and forth in every
 * step. The fixed form copies between pinned and device memory. Record with --migrations. */
#include "sample.cuh"

constexpr int CELLS_PER_PAGE = 1024;

void run()
{
    int rounds = full_rounds(option("work", 100));
    Field field;
    HostBuffer pinned(field.bytes);
    int count = field.blocks * BLOCK;
    float *host = pinned.values, *device = field.cells, *managed = nullptr;
    if (!fixed) {
        CHECK(cudaMallocManaged(&managed, field.bytes)); // expect: managed-migration
        memcpy(managed, pinned.values, field.bytes);
        host = device = managed;
    }

    for (Steps step(option("steps", 60)); step.next();) {
        for (int i = 0; i < count; i += CELLS_PER_PAGE)
            host[i] /= 2;
        if (fixed)
            CHECK(cudaMemcpyAsync(device, host, field.bytes, cudaMemcpyHostToDevice));
        advance<<<field.blocks, BLOCK>>>(device, rounds); // expect: managed-migration
        if (fixed)
            CHECK(cudaMemcpyAsync(host, device, field.bytes, cudaMemcpyDeviceToHost));
        CHECK(cudaDeviceSynchronize());
        issued.kernels++;
        issued.copies += fixed ? 2 : 0;
    }
    report_result(host, field.bytes);
    CHECK(cudaFree(managed));
}
