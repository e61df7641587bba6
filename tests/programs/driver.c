/* A driver that hands out its functions through cuGetProcAddress, as the runtime expects. */
#include <string.h>

int cuGetProcAddress_v2(const char *name, void **function, int version, long per_thread);

/* 66 for the arguments 1 to 11. */
static long add(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                long k)
{
    return a + b + c + d + e + f + g + h + i + j + k;
}

static int per_thread_variant(void)
{
    return 7;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, long per_thread)
{
    (void)version;
    if (strcmp(name, "cuGetProcAddress") == 0)
        *function = (void *)cuGetProcAddress_v2;
    else if (strcmp(name, "cuLaunchKernel") == 0 && !per_thread)
        *function = (void *)add;
    else
        *function = (void *)per_thread_variant;
    return 0;
}
