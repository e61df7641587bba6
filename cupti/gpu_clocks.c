#include "cupti/gpu_clocks.h"

#include "cupti/clock.h"
#include "cupti/lane.h"
#include "cupti/system.h"
#include "cupti/tracing.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#define PERIOD (20 * GS_MS)

enum {
    DEVICE_LIMIT = 64,
    SM_CLOCK = 1,
    MEMORY_CLOCK = 2
};

/* Declared here, since not every toolkit has nvml.h. Each returns 0 for success. */
static struct {
    int (*start)(void);
    int (*find)(const char *uuid, void **device);
    int (*clock)(void *device, int which, unsigned *megahertz);
    int (*reasons)(void *device, unsigned long long *bits);
} nvml;

static struct gpu {
    int64_t id;
    char uuid[48];
    void *handle;
} gpus[DEVICE_LIMIT];
static _Atomic int gpu_count;

static bool load_nvml(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return false;
    nvml.start = (__typeof__(nvml.start))dlsym(library, "nvmlInit_v2");
    nvml.find = (__typeof__(nvml.find))dlsym(library, "nvmlDeviceGetHandleByUUID");
    nvml.clock = (__typeof__(nvml.clock))dlsym(library, "nvmlDeviceGetClockInfo");
    nvml.reasons =
        (__typeof__(nvml.reasons))dlsym(library, "nvmlDeviceGetCurrentClocksThrottleReasons");
    return nvml.start && nvml.find && nvml.clock && nvml.reasons;
}

static void read_clocks(struct gpu *gpu)
{
    unsigned sm = 0, memory = 0;
    unsigned long long reasons = 0;
    if ((!gpu->handle && nvml.find(gpu->uuid, &gpu->handle)) ||
        nvml.clock(gpu->handle, SM_CLOCK, &sm))
        return;
    nvml.clock(gpu->handle, MEMORY_CLOCK, &memory);
    nvml.reasons(gpu->handle, &reasons);
    gs_gpu_clock_row row = {gs_now(), gpu->id, sm, memory, (int64_t)reasons};
    gs_lane_put(GS_TABLE_GPU_CLOCKS, &row, sizeof row);
}

static void *run(void *unused)
{
    if (nvml.start()) {
        gs_warn("NVML does not start, so --gpu-clocks has no effect. The rest is recorded.");
        return unused;
    }
    for (; !gs_tracing_is_stopped(); gs_sleep(PERIOD))
        for (int i = 0; i < gpu_count && gs_tracing_period(); i++)
            read_clocks(&gpus[i]);
    return unused;
}

int gs_gpu_clocks_start(gs_error *error)
{
    if (!load_nvml())
        return gs_fail(error, GS_BAD_CALL,
                       "it needs libnvidia-ml.so.1, which comes with the driver.");
    return gs_thread_start("gapscope-clocks", run, error);
}

void gs_gpu_clocks_add_device(const gs_device_row *device)
{
    if (gpu_count == DEVICE_LIMIT)
        return;
    struct gpu *gpu = &gpus[gpu_count];
    gpu->id = device->id;
    snprintf(gpu->uuid, sizeof gpu->uuid, "%s", device->uuid);
    gpu_count++;
}
