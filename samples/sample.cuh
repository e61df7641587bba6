/* What the samples that use the CUDA runtime share: a simulation to run, and ways to time it. */
#ifndef SAMPLE_CUH
#define SAMPLE_CUH

#include "sample.h"

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>

constexpr int BLOCK = 256;

inline int device_attribute(cudaDeviceAttr attribute)
{
    int value = 0;
    CHECK(cudaDeviceGetAttribute(&value, attribute, 0));
    return value;
}

inline int sm_count()
{
    return device_attribute(cudaDevAttrMultiProcessorCount);
}

/* As many blocks as the GPU holds at once. */
inline int full_grid()
{
    return sm_count() * (device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / BLOCK);
}

/* Rounds of orbit() that take an H100 about this long: on a full grid, and on a small one. */
constexpr int full_rounds(int microseconds)
{
    return microseconds * 120;
}

constexpr int small_rounds(int microseconds)
{
    return microseconds * 450;
}

/* A chaotic map, so a lost, repeated or reordered kernel changes the checksum. */
__device__ inline float orbit(float x, int rounds)
{
#pragma unroll 32
    for (int round = 0; round < rounds; round++)
        x = fmaf(-x, x, 1.9f);
    return x;
}

__device__ inline int thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void seed(float *cells)
{
    cells[thread_index()] = (thread_index() % 1021) / 1021.0f;
}

__global__ void advance(float *cells, int rounds)
{
    cells[thread_index()] = orbit(cells[thread_index()], rounds);
}

inline void report_device_result(const void *device, size_t bytes)
{
    void *host = malloc(bytes);
    CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
    issued.copies++;
    report_result(host, bytes);
    free(host);
}

struct Uncopied {
    Uncopied() = default;
    Uncopied(const Uncopied &) = delete;
    Uncopied &operator=(const Uncopied &) = delete;
};

/* One cell in device memory for each thread of a grid. */
struct Field : Uncopied {
    const int blocks;
    const size_t bytes;
    float *cells = nullptr;

    explicit Field(int grid = full_grid()) : blocks(grid), bytes(sizeof(float) * BLOCK * grid)
    {
        CHECK(cudaMalloc(&cells, bytes));
        seed<<<blocks, BLOCK>>>(cells);
        issued.kernels++;
        CHECK(cudaDeviceSynchronize());
    }

    ~Field()
    {
        cudaFree(cells);
    }

    void report() const
    {
        report_device_result(cells, bytes);
    }
};

/* Host memory, page-locked unless told otherwise, and touched. */
struct HostBuffer : Uncopied {
    const bool pinned;
    float *values = nullptr;

    explicit HostBuffer(size_t bytes, bool pin = true) : pinned(pin)
    {
        if (pinned)
            CHECK(cudaMallocHost(&values, bytes));
        else
            values = (float *)malloc(bytes);
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            values[i] = (i % 251) / 251.0f;
    }

    ~HostBuffer()
    {
        if (pinned)
            cudaFreeHost(values);
        else
            free(values);
    }
};

struct Stream : Uncopied {
    cudaStream_t handle = nullptr;

    explicit Stream(unsigned flags = cudaStreamDefault)
    {
        CHECK(cudaStreamCreateWithFlags(&handle, flags));
    }

    ~Stream()
    {
        cudaStreamDestroy(handle);
    }

    operator cudaStream_t() const
    {
        return handle;
    }
};

/* Stream work that is issued call by call or, where `capture` is set, as one graph. */
template <class Work> class Sequence : Uncopied
{
    cudaStream_t stream;
    Work work;
    cudaGraphExec_t executable = nullptr;

  public:
    Sequence(bool capture, cudaStream_t on, Work body) : stream(on), work(body)
    {
        if (!capture)
            return;
        Issued before = issued;
        cudaGraph_t graph;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        work();
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph));
        CHECK(cudaGraphDestroy(graph));
        issued = before;
    }

    ~Sequence()
    {
        if (executable)
            cudaGraphExecDestroy(executable);
    }

    void issue()
    {
        if (executable) {
            CHECK(cudaGraphLaunch(executable, stream));
            issued.graphs++;
        } else {
            work();
        }
    }
};

/* Counts a loop's steps and reports their mean time, with the first twentieth left out:
 * `for (Steps step(100); step.next();)`. It waits for the GPU where timing starts and ends. */
class Steps
{
    int count, warm_up;
    int64_t start = 0;

  public:
    int index = -1;

    explicit Steps(int steps) : count(steps), warm_up(steps / 20 + 1)
    {
    }

    bool next()
    {
        index++;
        if (index == warm_up || index == count) {
            CHECK(cudaDeviceSynchronize());
            if (index == warm_up)
                start = now_ns();
            else if (count > warm_up)
                report_time((now_ns() - start) / (count - warm_up));
        }
        return index < count;
    }
};

/* Reports the time of a region that runs once, and marks it with the NVTX range "timed". */
class TimedRegion : Uncopied
{
    int64_t start;

  public:
    TimedRegion()
    {
        nvtxRangePushA("timed");
        start = now_ns();
    }

    ~TimedRegion()
    {
        report_time(now_ns() - start);
        nvtxRangePop();
    }
};

#endif
