/* The first run of an algorithm is much slower than the second, even after cudaFree(0). That call
 * makes the context, but kernels are loaded on first use, and compiled too where the program holds
 * only PTX, as this one does. The fixed form warms up before it starts the clock. */
#include "sample.cuh"

constexpr int CELLS = 1 << 18;

template <int STAGE> __global__ void refine(float *cells, int rounds)
{
    int i = thread_index();
    cells[i] = sinf(orbit(STAGE ? cells[i] : (float)i / CELLS, rounds) + STAGE);
}

static void algorithm(float *cells, int rounds)
{
    refine<0><<<CELLS / BLOCK, BLOCK>>>(cells, rounds); // expect: first-use
    refine<1><<<CELLS / BLOCK, BLOCK>>>(cells, rounds);
    refine<2><<<CELLS / BLOCK, BLOCK>>>(cells, rounds);
    issued.kernels += 3;
    CHECK(cudaDeviceSynchronize());
}

void run()
{
    /* Without this only the very first process on a machine would compile. */
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    int rounds = full_rounds(option("work", 3000));
    CHECK(cudaFree(0));
    float *cells;
    CHECK(cudaMalloc(&cells, CELLS * sizeof(float)));
    if (fixed)
        algorithm(cells, 1);

    {
        TimedRegion first_run;
        algorithm(cells, rounds);
    }
    int64_t start = now_ns();
    algorithm(cells, rounds);
    report_figure("second_run_ns", now_ns() - start);

    report_device_result(cells, CELLS * sizeof(float));
    CHECK(cudaFree(cells));
}
