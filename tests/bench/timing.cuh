// What launches.cu and calls.cu share.
#ifndef BENCH_TIMING_CUH
#define BENCH_TIMING_CUH

#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr size_t SMALL = 4096; // bytes in a small copy

// Two pointers, a size and a factor, as most kernels have.
__global__ void nothing(float *out, const float *in, int count, float factor);
__global__ void spin(long long cycles);

extern float *device_memory; // 2 * SMALL bytes
extern float *pinned_memory; // SMALL bytes

// Launches `nothing`, with one argument that changes.
void launch(cudaStream_t stream, long count);

// Prints the host's time for one call of each kind. False if any failed.
bool time_calls(cudaStream_t stream);

inline void check(cudaError_t result)
{
    if (result == cudaSuccess)
        return;
    fprintf(stderr, "%s\n", cudaGetErrorString(result));
    exit(1);
}

inline double now_us()
{
    auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::micro>(now).count();
}

// The mean time of `count` calls.
template <class Call> double each_us(int count, Call call)
{
    double start = now_us();
    for (int i = 0; i < count; i++)
        call();
    return (now_us() - start) / count;
}

#endif
