/* One kernel, six that do not depend on each other, and a last one, with a cudaMalloc before each.
 * It runs once. Neither streams (fix=streams) nor allocating first (fix=early) gains much: each
 * kernel fills the GPU, and most allocations happen while it works. Start-up takes far longer. */
#include "sample.cuh"

constexpr int BRANCHES = 6;
constexpr int LAST = BRANCHES + 1;

struct Pipeline {
    float *results[LAST + 1];
    int blocks, rounds;
    size_t bytes;
};

/* The first stage reads nothing, a branch reads the first, and the last reads every branch. */
template <int STAGE> __global__ void compute(Pipeline pipeline)
{
    int i = thread_index();
    float x = STAGE == 0 ? (i % 1021) / 1021.0f : pipeline.results[0][i] / (STAGE + 1);
    if (STAGE == LAST)
        for (int branch = 1; branch <= BRANCHES; branch++)
            x += pipeline.results[branch][i] / (LAST + 1);
    pipeline.results[STAGE][i] = orbit(x, pipeline.rounds * (2 + STAGE % 3) / 3);
}

template <int STAGE> void run_stage(Pipeline &pipeline, cudaStream_t stream)
{
    if (!pipeline.results[STAGE])
        CHECK(cudaMalloc(&pipeline.results[STAGE], pipeline.bytes)); // expect: repeated-setup
    compute<STAGE><<<pipeline.blocks, BLOCK, 0, stream>>>(pipeline); // expect: no-overlap
    issued.kernels++;
}

void run()
{
    enum {
        STREAMS,
        EARLY
    };
    int fix = choice("fix", "streams|early");
    Field warm_up;
    Pipeline pipeline = {{}, warm_up.blocks, full_rounds(option("work", 2000)), warm_up.bytes};
    Stream streams[BRANCHES];
    auto lane = [&](int i) { return fixed && fix == STREAMS ? streams[i].handle : nullptr; };
    if (fixed && fix == EARLY)
        for (float *&result : pipeline.results)
            CHECK(cudaMalloc(&result, pipeline.bytes));

    {
        /* The default stream orders the first and the last stage with all the others. */
        TimedRegion once;
        run_stage<0>(pipeline, nullptr);
        run_stage<1>(pipeline, lane(0));
        run_stage<2>(pipeline, lane(1));
        run_stage<3>(pipeline, lane(2));
        run_stage<4>(pipeline, lane(3));
        run_stage<5>(pipeline, lane(4));
        run_stage<6>(pipeline, lane(5));
        run_stage<LAST>(pipeline, nullptr);
        CHECK(cudaDeviceSynchronize());
    }
    report_device_result(pipeline.results[LAST], pipeline.bytes);
    for (float *result : pipeline.results)
        CHECK(cudaFree(result));
}
