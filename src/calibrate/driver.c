#include "calibrate/driver.h"

#include "util/numbers.h"

#include <dlfcn.h>
#include <string.h>

#define ENTRY(member, name)                                                                        \
    {                                                                                              \
        offsetof(gs_driver, member), name                                                          \
    }

static const struct {
    size_t offset;
    const char *name;
} entries[] = {
    ENTRY(init, "cuInit"),
    ENTRY(error_text, "cuGetErrorString"),
    ENTRY(device_get, "cuDeviceGet"),
    ENTRY(device_name, "cuDeviceGetName"),
    ENTRY(context_retain, "cuDevicePrimaryCtxRetain"),
    ENTRY(context_set, "cuCtxSetCurrent"),
    ENTRY(module_load, "cuModuleLoadData"),
    ENTRY(function_get, "cuModuleGetFunction"),
    ENTRY(allocate_device, "cuMemAlloc_v2"),
    ENTRY(allocate_pinned, "cuMemAllocHost_v2"),
    ENTRY(upload, "cuMemcpyHtoDAsync_v2"),
    ENTRY(download, "cuMemcpyDtoHAsync_v2"),
    ENTRY(launch, "cuLaunchKernel"),
    ENTRY(stream_create, "cuStreamCreate"),
    ENTRY(stream_sync, "cuStreamSynchronize"),
    ENTRY(event_create, "cuEventCreate"),
    ENTRY(event_record, "cuEventRecord"),
    ENTRY(event_elapsed, "cuEventElapsedTime"),
    ENTRY(capture_begin, "cuStreamBeginCapture_v2"),
    ENTRY(capture_end, "cuStreamEndCapture"),
    ENTRY(graph_instantiate, "cuGraphInstantiateWithFlags"),
    ENTRY(graph_launch, "cuGraphLaunch"),
};

int gs_driver_load(gs_driver *driver, gs_error *error)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return gs_fail(error, GS_BAD_CALL,
                       "there is no NVIDIA driver here (%s). Calibrate on the machine that records",
                       dlerror());
    for (size_t i = 0; i < GS_COUNT(entries); i++) {
        void *function = dlsym(library, entries[i].name);
        if (!function)
            return gs_fail(error, GS_BAD_CALL, "the driver lacks %s: it must support CUDA 12",
                           entries[i].name);
        memcpy((char *)driver + entries[i].offset, &function, sizeof function);
    }
    return 0;
}
