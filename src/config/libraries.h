/* Finds the libraries that the recorder loads at run time. `gapscope doctor` asks the same way. */
#ifndef GS_CONFIG_LIBRARIES_H
#define GS_CONFIG_LIBRARIES_H

#include "util/error.h"

#include <limits.h>
#include <stdint.h>

typedef struct {
    void *handle; /* for dlsym; never closed */
    char path[PATH_MAX];
    uint32_t version; /* as cuptiGetVersion gives it */
} gs_cupti_library;

/* Loads `wanted` unless it is empty. Else takes the first of: the copy that the process has loaded,
 * one beside its CUDA libraries or in its Python packages, one on the library path, a toolkit's.
 * A copy too new for the loaded driver is passed over. */
int gs_cupti_library_load(gs_cupti_library *library, const char *wanted, gs_error *error);

/* The CUDA version of the driver that the process has loaded, such as 13000, or 0. */
int gs_driver_version(void);

#endif
