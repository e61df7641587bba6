/* Batched 2D FFTs on three streams, with a copy before each. Three causes look alike:
 *   cause=unbound   the plans were never given their streams; the fixed form calls cufftSetStream
 *   cause=pageable  the copies come from pageable memory; the fixed form pins it
 *   cause=full      each FFT fills the GPU; the fixed form's six streams gain nothing
 * With fix=sync the fixed form leaves the cause alone, and drops the sync after each frame. */
#include "sample.cuh"

#include <cufft.h>

constexpr int BATCHES = 6;

void run()
{
    enum {
        UNBOUND,
        PAGEABLE,
        FULL
    };
    int cause = choice("cause", "unbound|pageable|full");
    bool mended = choice("fix", "cause|sync") == 0 && fixed, syncs = !fixed || mended;
    int side = option("side", 512), images = option("images", 4), passes = option("passes", 4);
    int lanes = mended && cause == FULL ? BATCHES : 3;
    int shape[] = {side, side};
    size_t points = (size_t)side * side * images, bytes = points * sizeof(cufftComplex);

    HostBuffer input(bytes, mended || cause != PAGEABLE);
    Stream streams[BATCHES];
    cufftHandle plans[BATCHES];
    cufftComplex *in, *out;
    CHECK(cudaMalloc(&in, bytes * BATCHES));
    CHECK(cudaMalloc(&out, bytes * BATCHES));
    for (int batch = 0; batch < BATCHES; batch++) {
        CHECK(cufftPlanMany(&plans[batch], 2, shape, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C,
                            images));
        if (mended || cause != UNBOUND)
            CHECK(cufftSetStream(plans[batch], streams[batch % lanes]));
    }
    issued.unknown = true;

    for (Steps step(option("steps", 60)); step.next();) {
        for (int batch = 0; batch < BATCHES; batch++) {
            cufftComplex *from = in + batch * points, *to = out + batch * points;
            cudaStream_t stream = streams[batch % lanes];
            // expect below: pageable-copy
            CHECK(cudaMemcpyAsync(from, input.values, bytes, cudaMemcpyHostToDevice, stream));
            for (int pass = 0; pass < passes; pass++)
                CHECK(cufftExecC2C(plans[batch], from, to, CUFFT_FORWARD)); // expect: no-overlap
        }
        if (syncs)
            CHECK(cudaDeviceSynchronize()); // expect: explicit-sync
    }
    report_device_result(out, sizeof(cufftComplex) * side);
    for (cufftHandle plan : plans)
        CHECK(cufftDestroy(plan));
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
}
