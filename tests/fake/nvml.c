/* A libnvidia-ml.so.1 that knows the fake driver's GPU. FAKE_NVML names what goes wrong: no-start,
 * no-device, no-clocks, no-reasons or crash. Of the two calls for throttle reasons, it has only the
 * one that is not deprecated. */
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define NOT_SUPPORTED 3
#define POWER_CAP 4

static int fails(const char *how)
{
    const char *wanted = getenv("FAKE_NVML");
    return wanted && strcmp(wanted, how) == 0 ? NOT_SUPPORTED : 0;
}

int nvmlInit_v2(void)
{
    return fails("no-start");
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
    if (fails("no-device") || strcmp(uuid, "GPU-ab010203-0000-0000-0000-000000000000") != 0)
        return NOT_SUPPORTED;
    *device = device;
    return 0;
}

int nvmlDeviceGetClockInfo(void *device, int which, unsigned *megahertz)
{
    if (fails("crash"))
        abort();
    *megahertz = which == 1 ? 1980 : 2619;
    return fails("no-clocks");
}

int nvmlDeviceGetCurrentClocksEventReasons(void *device, unsigned long long *bits)
{
    if (!fails("no-reasons"))
        *bits = POWER_CAP;
    return fails("no-reasons");
}
