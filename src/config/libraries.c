#include "config/libraries.h"

#include "config/loaded.h"
#include "util/numbers.h"
#include "util/units.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_MAJOR = 12,
    NEWEST_MAJOR = 13,
    OLDEST_API = 18,
    MAX_FOLDERS = 8
};

/* From a folder of CUDA libraries or from PyTorch's to CUPTI's, in toolkits and in wheels. */
static const char *const neighbours[] = {
    ".",
    "../../cuda_cupti/lib",
    "../extras/CUPTI/lib64",
    "../../../extras/CUPTI/lib64",
    "../../nvidia/cu13/lib",
    "../../nvidia/cuda_cupti/lib",
};

/* From the top of a toolkit or of a Python environment. */
static const char *const subfolders[] = {
    "extras/CUPTI/lib64",
    "lib64",
    "lib",
    "targets/*/lib",
    "lib/python3*/*-packages/nvidia/cu13/lib",
    "lib/python3*/*-packages/nvidia/cuda_cupti/lib",
};

typedef struct {
    char folders[MAX_FOLDERS][PATH_MAX];
    size_t count;
    int runtime_major; /* of a shared CUDA runtime, or 0 */
} loaded_libraries;

int gs_driver_version(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    int (*get)(int *) = driver ? (int (*)(int *))dlsym(driver, "cuDriverGetVersion") : NULL;
    int version = 0;
    return get && get(&version) == 0 ? version : 0;
}

static bool try_file(gs_cupti_library *library, const char *name, int flags)
{
    void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL | flags);
    int (*get)(uint32_t *) = handle ? (int (*)(uint32_t *))dlsym(handle, "cuptiGetVersion") : NULL;
    struct link_map *map;
    if (!get || get(&library->version) != 0 || library->version < OLDEST_API ||
        dlinfo(handle, RTLD_DI_LINKMAP, &map) < 0)
        return false;
    library->handle = handle;
    if (!realpath(map->l_name, library->path))
        snprintf(library->path, sizeof library->path, "%s", map->l_name);
    return true;
}

static bool try_folders(gs_cupti_library *library, const char *top, const char *const *below,
                        size_t count, const char *soname)
{
    bool found = false;
    for (size_t i = 0; top && *top && i < count && !found; i++) {
        char pattern[PATH_MAX];
        glob_t matches;
        snprintf(pattern, sizeof pattern, "%s/%s/%s", top, below[i], soname);
        if (glob(pattern, 0, NULL, &matches) == 0)
            found = try_file(library, matches.gl_pathv[matches.gl_pathc - 1], 0);
        globfree(&matches);
    }
    return found;
}

static void note_library(const char *path, void *data)
{
    static const char *const prefixes[] = {"/libcudart.", "/libcublas.", "/libcufft.", "/libnvrtc.",
                                           "/libtorch_cuda."};
    static const char runtime[] = "/libcudart.so.";
    loaded_libraries *loaded = data;
    const char *name = strrchr(path, '/');
    if (!name)
        return;
    if (strncmp(name, runtime, strlen(runtime)) == 0)
        loaded->runtime_major = (int)strtol(name + strlen(runtime), NULL, 10);
    for (size_t i = 0; i < GS_COUNT(prefixes) && loaded->count < MAX_FOLDERS; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            snprintf(loaded->folders[loaded->count++], PATH_MAX, "%.*s", (int)(name - path), path);
}

static gs_label soname_of(int major)
{
    gs_label name;
    snprintf(name.text, sizeof name.text, "libcupti.so.%d", major);
    return name;
}

static bool try_major(gs_cupti_library *library, const loaded_libraries *loaded, int major)
{
    const gs_label soname = soname_of(major);
    for (size_t i = 0; i < loaded->count; i++)
        if (try_folders(library, loaded->folders[i], neighbours, GS_COUNT(neighbours), soname.text))
            return true;
    if (try_file(library, soname.text, 0))
        return true;
    const char *tops[] = {
        getenv("VIRTUAL_ENV"), getenv("CONDA_PREFIX"), getenv("CUDA_HOME"), getenv("CUDA_PATH"),
        "/usr/local/cuda",     "/usr/local/cuda-*",    "/opt/cuda",         "/usr/local",
    };
    for (size_t i = 0; i < GS_COUNT(tops); i++)
        if (try_folders(library, tops[i], subfolders, GS_COUNT(subfolders), soname.text))
            return true;
    return false;
}

static bool search(gs_cupti_library *library)
{
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--)
        if (try_file(library, soname_of(major).text, RTLD_NOLOAD))
            return true;
    loaded_libraries *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return false;
    gs_loaded_names(note_library, loaded);
    int driver_major = gs_driver_version() / 1000;
    int newest = driver_major ? (int)gs_min(driver_major, NEWEST_MAJOR) : NEWEST_MAJOR;
    int own = loaded->runtime_major;
    bool found = own >= OLDEST_MAJOR && own <= newest && try_major(library, loaded, own);
    for (int major = newest; major >= OLDEST_MAJOR && !found; major--)
        found = try_major(library, loaded, major);
    free(loaded);
    return found;
}

int gs_cupti_library_load(gs_cupti_library *library, const char *wanted, gs_error *error)
{
    if (*wanted ? try_file(library, wanted, 0) : search(library))
        return 0;
    if (*wanted)
        return gs_fail(error, GS_BAD_CALL,
                       "cannot load %s as CUPTI 12 or 13. Name a libcupti.so with --cupti or "
                       "GAPSCOPE_CUPTI, or leave that out.",
                       wanted);
    return gs_fail(error, GS_BAD_CALL,
                   "found no CUPTI (libcupti.so.13 or .12) that suits the driver. Install the CUDA "
                   "toolkit's, or name one with --cupti or GAPSCOPE_CUPTI.");
}
