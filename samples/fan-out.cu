/* One kernel, six that do not depend on each other, and a last one, with a cudaMalloc before each.
 * It runs once. Neither streams (fix=streams) nor allocating first (fix=early) gains much: each
 * kernel fills the GPU, and most allocations happen while it works. Start-up takes far longer. */
#include "sample.cuh"

constexpr int BRANCHES = 6;
constexpr int STAGES = BRANCHES + 2;

struct Buffers {
    float *at[STAGES];
};

/* The first stage reads nothing, a branch reads the first, and the last reads every branch. */
__global__ void compute(Buffers buffers, int stage, int rounds)
{
    int i = thread_index();
    float x = stage == 0 ? (i % 1021) / 1021.0f : buffers.at[0][i] / (stage + 1);
    if (stage == STAGES - 1)
        for (int branch = 1; branch <= BRANCHES; branch++)
            x += buffers.at[branch][i] / STAGES;
    buffers.at[stage][i] = orbit(x, rounds);
}

void run()
{
    enum {
        STREAMS,
        EARLY
    };
    int fix = choice("fix", "streams|early");
    bool spread = fixed && fix == STREAMS, early = fixed && fix == EARLY;
    int rounds = full_rounds(option("work", 1000));
    Field warm_up;
    int blocks = 4 * warm_up.blocks;
    size_t bytes = 4 * warm_up.bytes;
    Stream streams[BRANCHES];
    Buffers buffers = {};
    for (int stage = 0; early && stage < STAGES; stage++)
        CHECK(cudaMalloc(&buffers.at[stage], bytes));

    {
        TimedRegion pipeline;
        for (int stage = 0; stage < STAGES; stage++) {
            if (!early)
                CHECK(cudaMalloc(&buffers.at[stage], bytes)); // expect: repeated-setup
            /* The default stream orders the first and the last stage with all the others. */
            bool branch = stage >= 1 && stage <= BRANCHES;
            cudaStream_t stream = spread && branch ? streams[stage - 1].handle : nullptr;
            compute<<<blocks, BLOCK, 0, stream>>>(buffers, stage, rounds); // expect: no-overlap
        }
        issued.kernels += STAGES;
        CHECK(cudaDeviceSynchronize());
    }
    report_device_result(buffers.at[STAGES - 1], bytes);
    for (float *buffer : buffers.at)
        CHECK(cudaFree(buffer));
}
