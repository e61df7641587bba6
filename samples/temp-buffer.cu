/* A filter that allocates a temporary for each frame. cudaFree waits for the kernels, so the host's
 * work on the next frame runs beside an idle GPU. The fixed form allocates once. */
#include "sample.cuh"

constexpr size_t SCRATCH_BYTES = 8 << 20;

__global__ void blur(const float *from, float *to, int rounds)
{
    int i = thread_index(), count = gridDim.x * blockDim.x;
    to[i] = orbit((from[i] + from[(i + 1) % count]) / 2, rounds);
}

static void smooth(const Field &image, float *scratch, int rounds)
{
    if (!fixed)
        CHECK(cudaMalloc(&scratch, SCRATCH_BYTES)); // expect: repeated-setup
    blur<<<image.blocks, BLOCK>>>(image.cells, scratch, rounds);
    blur<<<image.blocks, BLOCK>>>(scratch, image.cells, rounds);
    issued.kernels += 2;
    if (!fixed)
        CHECK(cudaFree(scratch)); // expect: hidden-sync repeated-setup
}

void run()
{
    int rounds = full_rounds(option("work", 115)), decode_us = option("host", 150);
    Field image;
    float *scratch = nullptr;
    if (fixed)
        CHECK(cudaMalloc(&scratch, SCRATCH_BYTES));

    for (Steps frame(option("steps", 200)); frame.next();) {
        host_work(decode_us);
        smooth(image, scratch, rounds);
    }
    image.report();
    CHECK(cudaFree(scratch));
}
