/* A libnvidia-ml.so.1 that knows the fake driver's GPU. */
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
    *device = device;
    return strcmp(uuid, "GPU-ab010203-0000-0000-0000-000000000000");
}

int nvmlDeviceGetClockInfo(void *device, int which, unsigned *megahertz)
{
    *megahertz = which == 1 ? 1980 : 2619;
    return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *bits)
{
    *bits = 0;
    return 0;
}
