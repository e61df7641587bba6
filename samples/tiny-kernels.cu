/* An iterative solver: tiny kernels between cuFFT calls, and a snapshot after every step.
 * The host cannot issue them as fast as the GPU runs them. A graph helps (fix=graph). The snapshot
 * is by far the longest operation, yet dropping it changes nothing (fix=memcpy). */
#include "sample.cuh"

#include <cufft.h>

constexpr int POINTS = 512;
constexpr int SWEEPS = 4;
constexpr int RELAXATIONS = 17;

__global__ void damp(float *spectrum)
{
    spectrum[thread_index()] *= 0.5f / POINTS;
}

void run()
{
    enum {
        GRAPH,
        MEMCPY
    };
    int fix = choice("fix", "graph|memcpy");
    Field wave(2 * POINTS / BLOCK), history;
    HostBuffer snapshot(history.bytes);
    Stream stream;
    auto *points = (cufftComplex *)wave.cells;
    float *to = snapshot.values;
    cufftHandle plan;
    CHECK(cufftPlan1d(&plan, POINTS, CUFFT_C2C, 1));
    CHECK(cufftSetStream(plan, stream));
    issued.unknown = true;

    Sequence solve(fixed && fix == GRAPH, stream, [&] {
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            CHECK(cufftExecC2C(plan, points, points, CUFFT_FORWARD)); // expect: launch-bound
            damp<<<wave.blocks, BLOCK, 0, stream>>>(wave.cells);
            CHECK(cufftExecC2C(plan, points, points, CUFFT_INVERSE));
            for (int i = 0; i < RELAXATIONS; i++)
                advance<<<wave.blocks, BLOCK, 0, stream>>>(wave.cells, 8); // expect: launch-bound
        }
    });
    for (Steps step(option("steps", 200)); step.next();) {
        solve.issue();
        if (!(fixed && fix == MEMCPY))
            // expect below: hidden-sync
            CHECK(cudaMemcpyAsync(to, history.cells, history.bytes, cudaMemcpyDefault, stream));
    }
    wave.report();
    CHECK(cufftDestroy(plan));
}
