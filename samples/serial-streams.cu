/* Four cameras with a stream each and small kernels, which could all run together and do not:
 *   cause=legacy  a counter is cleared on the legacy default stream between them
 *   cause=sync    the host waits for each camera before it starts the next
 * The fixed form clears on the camera's stream, or waits once for all. */
#include "sample.cuh"

constexpr int CAMERAS = 4;

void run()
{
    enum {
        LEGACY,
        SYNC
    };
    int cause = choice("cause", "legacy|sync");
    int rounds = small_rounds(option("work", 200)), blocks = sm_count() / 8 + 1;
    Field images(CAMERAS * blocks), counters(CAMERAS);
    Stream streams[CAMERAS];

    for (Steps frame(option("steps", 120)); frame.next();) {
        for (int camera = 0; camera < CAMERAS; camera++) {
            cudaStream_t stream = streams[camera];
            cudaStream_t clear_on = !fixed && cause == LEGACY ? cudaStreamLegacy : stream;
            float *image = images.cells + camera * blocks * BLOCK;
            CHECK(cudaMemsetAsync(counters.cells + camera, 0, 4, clear_on)); // expect: no-overlap
            advance<<<blocks, BLOCK, 0, stream>>>(image, rounds);
            if (!fixed && cause == SYNC)
                CHECK(cudaStreamSynchronize(stream)); // expect: no-overlap explicit-sync
        }
        issued.memsets += CAMERAS;
        issued.kernels += CAMERAS;
        CHECK(cudaDeviceSynchronize());
    }
    images.report();
}
