/* A runtime uploads 24 bytes of parameters before each launch, and synchronises three times at the
 * end of a step. One sync in place of three gains nothing (fix=syncs). Passing the parameters with
 * the launch does (fix=upload). fix=graph keeps the uploads and captures them with the launches. */
#include "sample.cuh"

constexpr int TASKS = 20;

struct Parameters {
    long rounds, offset, stride;
};

__global__ void task(float *cells, const Parameters *uploaded, Parameters passed)
{
    Parameters given = uploaded ? *uploaded : passed;
    float &cell = cells[given.offset + thread_index() * given.stride];
    cell = orbit(cell, (int)given.rounds);
}

void run()
{
    enum {
        UPLOAD,
        SYNCS,
        GRAPH
    };
    int fix = choice("fix", "upload|syncs|graph");
    bool upload = !(fixed && fix == UPLOAD), extra_syncs = !(fixed && fix == SYNCS);
    Field field;
    Stream stream;
    HostBuffer pinned(sizeof(Parameters));
    auto *host = (Parameters *)pinned.values;
    *host = {full_rounds(option("work", 3)), 0, 1};
    Parameters *device = nullptr;
    if (upload)
        CHECK(cudaMalloc(&device, sizeof *device));

    Sequence tasks(fixed && fix == GRAPH, stream, [&] {
        for (int i = 0; i < TASKS; i++) {
            if (upload)
                // expect below: launch-bound
                CHECK(cudaMemcpyAsync(device, host, sizeof *host, cudaMemcpyHostToDevice, stream));
            task<<<field.blocks, BLOCK, 0, stream>>>(field.cells, device, *host);
        }
        issued.copies += upload ? TASKS : 0;
        issued.kernels += TASKS;
    });
    for (Steps step(option("steps", 300)); step.next();) {
        tasks.issue();
        CHECK(cudaStreamSynchronize(stream));
        if (extra_syncs) {
            CHECK(cudaStreamSynchronize(stream)); // expect: explicit-sync
            CHECK(cudaDeviceSynchronize());       // expect: explicit-sync
        }
    }
    field.report();
    CHECK(cudaFree(device));
}
