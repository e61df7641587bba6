/* The same kernel for many jobs: 256 threads a block, 10 KB of shared memory, about 60 registers.
 * The fixed form gives each job a stream of its own. With 61 blocks for every 13 SMs the GPU is
 * already full and that gains nothing; with small grids (blocks=8 streams=1 jobs=8) it does. */
#include "sample.cuh"

constexpr int MAX_JOBS = 16;
constexpr int TAPS = 48;
constexpr int TILE = 2560;

__global__ void __launch_bounds__(BLOCK, 4) filter_bank(float *cells, int rounds)
{
    __shared__ float tile[TILE];
    for (int i = threadIdx.x; i < TILE; i += BLOCK)
        tile[i] = cells[thread_index()] * i / TILE;
    __syncthreads();

    float taps[TAPS];
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++)
        taps[tap] = tile[threadIdx.x + tap * 40];
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            taps[tap] = orbit(taps[tap], 1);
    float sum = 0;
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++)
        sum += taps[tap];
    cells[thread_index()] = sum / TAPS;
}

void run()
{
    int jobs = min(option("jobs", MAX_JOBS), MAX_JOBS);
    int blocks = option("blocks", sm_count() * 61 / 13);
    int rounds = option("rounds", 500);
    int lanes = max(1, option("streams", 8));
    if (fixed)
        lanes = jobs;
    Field field(blocks * jobs);
    Stream streams[MAX_JOBS];

    for (Steps step(option("steps", 50)); step.next();) {
        for (int job = 0; job < jobs; job++) {
            float *part = field.cells + job * blocks * BLOCK;
            cudaStream_t stream = streams[job % lanes];
            filter_bank<<<blocks, BLOCK, 0, stream>>>(part, rounds); // expect: no-overlap
        }
        issued.kernels += jobs;
        CHECK(cudaDeviceSynchronize());
    }
    field.report();
}
