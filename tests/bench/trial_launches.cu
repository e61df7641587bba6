// The program of trial_cost.py. It prints "name: value" lines, as the samples do.
//
//   trial_launches BUFFERS LAUNCHES [SPINS]
//
// It allocates and frees a buffer BUFFERS times, and then makes LAUNCHES launches in batches. No
// two have the same arguments, and the checksum depends on all of them and on their order. Then it
// spins SPINS times on mapped memory for a kernel's answer.

#include "timing.cuh"

#include <algorithm>
#include <vector>

#include <sys/resource.h>

constexpr int BATCH = 500; // too short to fill the launch queue
constexpr size_t BUFFER_BYTES = 8 << 20;

__global__ void fold(unsigned *sum, unsigned value)
{
    *sum = *sum * 31 + value;
}

__global__ void answer(volatile int *flag, int value)
{
    *flag = value;
}

static void use_buffers(long count)
{
    for (long i = 0; i < count; i++) {
        unsigned *buffer;
        check(cudaMalloc(&buffer, BUFFER_BYTES));
        check(cudaMemsetAsync(buffer, 0, sizeof *buffer));
        fold<<<1, 1>>>(buffer, 1);
        check(cudaFree(buffer));
    }
}

static void time_launches(unsigned *sum, long batches)
{
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    std::vector<float> times(batches);
    unsigned serial = 0;
    for (float &time : times) {
        time = each_us(BATCH, [&] { fold<<<1, 1, 0, stream>>>(sum, serial++); });
        check(cudaStreamSynchronize(stream));
    }
    std::sort(times.begin(), times.end());
    printf("launch_us: %.3f\n", times[batches / 2]);
}

// After each spin the same launches come with no pause, so that none can be expected.
static void time_answers(unsigned *sum, int spins)
{
    int *mapped;
    check(cudaHostAlloc(&mapped, sizeof *mapped, cudaHostAllocMapped));
    volatile int *flag = mapped;
    std::vector<float> times(spins);
    for (float &time : times) {
        *flag = 0;
        time = each_us(1, [&] {
            fold<<<1, 1>>>(sum, 0);
            answer<<<1, 1>>>(flag, 1);
            while (!*flag)
                continue;
        });
        check(cudaDeviceSynchronize());
        fold<<<1, 1>>>(sum, 0);
        answer<<<1, 1>>>(flag, 1);
        fold<<<1, 1>>>(sum, 0);
        check(cudaDeviceSynchronize());
    }
    std::sort(times.begin(), times.end());
    printf("answer_us: %.1f\nlate_answer_us: %.1f\n", times[spins / 2], times[spins * 99 / 100]);
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4) {
        fprintf(stderr, "usage: %s BUFFERS LAUNCHES [SPINS]\n", argv[0]);
        return 2;
    }
    unsigned *sum, checksum;
    check(cudaMalloc(&sum, sizeof *sum));
    check(cudaMemset(sum, 0, sizeof *sum));
    use_buffers(atol(argv[1]));
    if (long batches = atol(argv[2]) / BATCH; batches > 0)
        time_launches(sum, batches);
    check(cudaMemcpy(&checksum, sum, sizeof checksum, cudaMemcpyDeviceToHost));
    if (argc == 4 && atoi(argv[3]) > 0)
        time_answers(sum, atoi(argv[3]));
    check(cudaGetLastError());

    size_t free, total;
    check(cudaMemGetInfo(&free, &total));
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("peak_host_bytes: %ld\nfree_gpu_bytes: %zu\n", usage.ru_maxrss * 1024, free);
    printf("checksum: %u\n", checksum);
    return 0;
}
