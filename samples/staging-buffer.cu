/* Each frame is downloaded into a pinned buffer that is allocated for it and freed again, with the
 * GPU idle meanwhile. The fixed form allocates it once. planted_ns is a frame's time in the two. */
#include "sample.cuh"

void run()
{
    int rounds = full_rounds(option("work", 200)), frames = option("steps", 60);
    Field image;
    float *staging = nullptr;
    if (fixed)
        CHECK(cudaMallocHost(&staging, image.bytes));

    int64_t planted = 0;
    for (Steps frame(frames); frame.next();) {
        int64_t start = now_ns();
        if (!fixed)
            CHECK(cudaMallocHost(&staging, image.bytes)); // expect: repeated-setup
        planted += now_ns() - start;

        advance<<<image.blocks, BLOCK>>>(image.cells, rounds);
        CHECK(cudaMemcpy(staging, image.cells, image.bytes, cudaMemcpyDeviceToHost));
        report_result(staging, 64);
        issued.kernels++;
        issued.copies++;

        start = now_ns();
        if (!fixed)
            CHECK(cudaFreeHost(staging)); // expect: repeated-setup
        planted += now_ns() - start;
    }
    report_figure("planted_ns", planted / max(frames, 1));
    if (fixed)
        CHECK(cudaFreeHost(staging));
}
