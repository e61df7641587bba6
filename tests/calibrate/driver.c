/* A driver whose GPU is a clock with known costs. Its functions leave out the trailing parameters
 * that they ignore. FAKE_DRIVER_ERROR makes cuGraphLaunch fail. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define STREAM_SLOT 1500
#define GRAPH_GAP 4000
#define GRAPH_SLOT 900
#define COPY_LATENCY 2500

static int64_t gpu_clock, objects[8];
static size_t object_count, launches;

#define SUCCEEDS(name)                                                                             \
    int name(void)                                                                                 \
    {                                                                                              \
        return 0;                                                                                  \
    }

SUCCEEDS(cuInit)
SUCCEEDS(cuDeviceGet)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuModuleLoadData)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuMemAlloc_v2)
SUCCEEDS(cuMemAllocHost_v2)
SUCCEEDS(cuStreamCreate)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamEndCapture)

int cuGetErrorString(int status, const char **text)
{
    *text = status ? "out of memory" : "no error";
    return 0;
}

int cuDeviceGetName(char *name, int size)
{
    snprintf(name, (size_t)size, "Paper GPU");
    return 0;
}

int cuLaunchKernel(void)
{
    launches++;
    gpu_clock += STREAM_SLOT;
    return 0;
}

int cuMemcpyHtoDAsync_v2(uint64_t to, const void *from, size_t bytes)
{
    (void)to, (void)from;
    gpu_clock += COPY_LATENCY + (int64_t)bytes / 20;
    return 0;
}

int cuMemcpyDtoHAsync_v2(void *to, uint64_t from, size_t bytes)
{
    (void)to, (void)from;
    gpu_clock += COPY_LATENCY + (int64_t)bytes / 10;
    return 0;
}

int cuEventCreate(int64_t **event)
{
    *event = &objects[object_count++];
    return 0;
}

int cuEventRecord(int64_t *event)
{
    *event = gpu_clock;
    return 0;
}

int cuEventElapsedTime(float *milliseconds, const int64_t *start, const int64_t *end)
{
    *milliseconds = (float)(*end - *start) / 1e6F;
    return 0;
}

int cuStreamBeginCapture_v2(void)
{
    launches = 0;
    return 0;
}

int cuGraphInstantiateWithFlags(int64_t **nodes)
{
    *nodes = &objects[object_count++];
    **nodes = (int64_t)launches;
    return 0;
}

int cuGraphLaunch(const int64_t *nodes)
{
    gpu_clock += GRAPH_GAP + (*nodes - 1) * GRAPH_SLOT;
    return getenv("FAKE_DRIVER_ERROR") ? 2 : 0;
}
