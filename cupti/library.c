#include "cupti/library.h"

#include <dlfcn.h>

gs_cupti_functions gs_cupti;

static void *require(const char *name, const char **missing)
{
    void *function = dlsym(gs_cupti.file.handle, name);
    if (!function)
        *missing = name;
    return function;
}

int gs_cupti_load(const char *wanted, gs_error *error)
{
    if (gs_cupti_library_load(&gs_cupti.file, wanted, error) < 0)
        return -1;
    const char *missing = NULL;
#define LOAD(name) gs_cupti.name = (__typeof__(gs_cupti.name))require("cupti" #name, &missing);
    GS_CUPTI_FUNCTIONS(LOAD)
#undef LOAD
    if (missing)
        return gs_fail(error, GS_BAD_CALL, "%s lacks %s. Name CUPTI 12 or 13 with --cupti.",
                       gs_cupti.file.path, missing);
    return 0;
}
