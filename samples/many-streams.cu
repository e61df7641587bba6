/* 32 streams with a short chain of small kernels each. They act like 8, with SMs free, because by
 * default they share 8 hardware queues. The fixed form asks for 32. */
#include "sample.cuh"

constexpr int STREAMS = 32;
constexpr int CHAIN = 3;
constexpr int BLOCKS = 2;

void run()
{
    if (fixed)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 1);
    int rounds = small_rounds(option("work", 500));
    Field field(STREAMS * BLOCKS);
    Stream streams[STREAMS];

    for (Steps step(option("steps", 25)); step.next();) {
        for (int lane = 0; lane < STREAMS; lane++) {
            float *part = field.cells + lane * BLOCKS * BLOCK;
            for (int link = 0; link < CHAIN; link++)
                advance<<<BLOCKS, BLOCK, 0, streams[lane]>>>(part, rounds); // expect: no-overlap
        }
        issued.kernels += STREAMS * CHAIN;
        CHECK(cudaDeviceSynchronize());
    }
    field.report();
}
