/* Usage: loading ROUTE SCENARIO
 * ROUTE is how it finds the driver's functions: dlsym, proc (as the runtime does) or old-proc, each
 * also with -per-thread; or it is the path of a library that links the driver. */
#include "tests/trial/scenarios/scenario.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

extern driver_import __start_driver_imports[], __stop_driver_imports[]; /* NOLINT: the linker's */

typedef CUresult old_getter(const char *, void **, int, cuuint64_t);
typedef CUresult getter(const char *, void **, int, cuuint64_t, CUdriverProcAddressQueryResult *);

static void *by_dlsym(void *driver, const char *exported, bool per_thread)
{
    static const char *const suffixes[] = {"_ptsz", "_ptds", ""};
    void *address = NULL;
    for (size_t i = per_thread ? 0 : 2; !address && i < COUNT(suffixes); i++) {
        char name[128];
        snprintf(name, sizeof name, "%s%s", exported, suffixes[i]);
        address = dlsym(driver, name);
    }
    return address;
}

static void *by_getter(void *driver, const char *name, bool is_old, bool per_thread)
{
    bool is_newer = strcmp(name, "cuCtxSynchronize_v2") == 0;
    int version = is_newer ? 13000 : 12000;
    cuuint64_t flags = per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                  : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    void *address = NULL;
    name = is_newer ? "cuCtxSynchronize" : name;
    if (is_old) {
        ((old_getter *)dlsym(driver, "cuGetProcAddress"))(name, &address, version, flags);
        return address;
    }
    getter *get = (getter *)dlsym(driver, "cuGetProcAddress_v2");
    EXPECT_EQUAL(get("cuGetProcAddress", (void **)&get, 12000, 0, NULL), CUDA_SUCCESS);
    get(name, &address, version, flags, NULL);
    return address;
}

int main(int count, char **words)
{
    EXPECT_EQUAL(count, 3);
    const char *route = words[1];
    bool is_library = strchr(route, '/'), per_thread = strstr(route, "-per-thread");
    void *library = dlopen(is_library ? route : "libcuda.so.1", RTLD_NOW);
    EXPECT(library);
    if (is_library)
        return ((__typeof__(&run_scenario))dlsym(library, "run_scenario"))(count, words);
    for (driver_import *each = __start_driver_imports; each < __stop_driver_imports; each++)
        each->address = strstr(route, "dlsym")
                            ? by_dlsym(library, each->exported, per_thread)
                            : by_getter(library, each->name, strstr(route, "old"), per_thread);
    return run_scenario(count, words);
}
