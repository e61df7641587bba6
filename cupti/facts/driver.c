#include "cupti/facts/driver.h"

#include <dlfcn.h>

gs_driver_functions gs_driver;

#define LOAD(name) gs_driver.name = (__typeof__(gs_driver.name))dlsym(library, "cu" #name)

void gs_driver_load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return;
    LOAD(FuncGetParamInfo);
    LOAD(KernelGetParamInfo);
    LOAD(StreamGetCtx);
    LOAD(DeviceGetAttribute);
    LOAD(DeviceGetCount);
}

int gs_driver_count_devices(void)
{
    int count;
    return gs_driver.DeviceGetCount && !gs_driver.DeviceGetCount(&count) ? count : 0;
}
