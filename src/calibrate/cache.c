#include "calibrate/cache.h"

#include "trace/rows.h"
#include "util/map.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINE_SIZE 256

static size_t position_of(const gs_calibration *calibration, const char *name)
{
    size_t i = 0;
    while (i < calibration->count && strcmp(calibration->at[i].name, name) != 0)
        i++;
    return i;
}

void gs_calibration_set(gs_calibration *calibration, const char *name, int64_t value)
{
    size_t i = position_of(calibration, name);
    if (i == GS_CALIBRATION_CAPACITY || strlen(name) >= sizeof calibration->at->name)
        return;
    memcpy(calibration->at[i].name, name, strlen(name) + 1);
    calibration->at[i].value = value;
    calibration->count += i == calibration->count;
}

int64_t gs_calibration_get(const gs_calibration *calibration, const char *name)
{
    size_t i = position_of(calibration, name);
    return i < calibration->count ? calibration->at[i].value : -1;
}

void gs_calibration_parse(gs_calibration *calibration, const char *line)
{
    char name[sizeof calibration->at->name] = "", *end = NULL;
    size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || length >= sizeof name || line[length] != ' ')
        return;
    memcpy(name, line, length);
    long long value = strtoll(line + length, &end, 10);
    if (end > line + length && (*end == '\n' || *end == '\0') && value >= 0 && value <= INT32_MAX)
        gs_calibration_set(calibration, name, value);
}

/* Folds in the file's first line that starts with `prefix`, if there is one. */
static uint64_t hash_line(uint64_t hash, const char *path, const char *prefix)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return hash;
    char line[LINE_SIZE];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, prefix, strlen(prefix)) == 0) {
            hash = gs_hash_text(hash, line);
            break;
        }
    fclose(file);
    return hash;
}

bool gs_calibration_path(char path[PATH_MAX], const char *gpu)
{
    const char *base = getenv("XDG_CACHE_HOME"), *below = "";
    if (!base || *base != '/') {
        base = getenv("HOME");
        below = "/.cache";
    }
    if (!base || !*base)
        return false;
    /* A recorder that writes another format has other costs. */
    uint64_t machine = gs_hash_text(GS_FORMAT_VERSION, gpu);
    machine = hash_line(machine, "/proc/driver/nvidia/version", "NVRM");
    machine = hash_line(machine, "/proc/cpuinfo", "model name");
    return snprintf(path, PATH_MAX, "%s%s/gapscope/costs-%016" PRIx64, base, below, machine) <
           PATH_MAX;
}

bool gs_calibration_load(gs_calibration *calibration, const char *gpu)
{
    char path[PATH_MAX], line[LINE_SIZE];
    calibration->count = 0;
    FILE *file = gs_calibration_path(path, gpu) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    while (fgets(line, sizeof line, file))
        gs_calibration_parse(calibration, line);
    fclose(file);
    return calibration->count > 0;
}

/* A folder that cannot be made shows when the file is. */
static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool write_costs(const gs_calibration *calibration, const char *gpu, int descriptor)
{
    bool written = dprintf(descriptor, "# %s\n", gpu) > 0;
    for (const gs_calibrated_cost *cost = calibration->at;
         written && cost < calibration->at + calibration->count; cost++)
        written = dprintf(descriptor, "%s %" PRId64 "\n", cost->name, cost->value) > 0;
    return close(descriptor) == 0 && written;
}

int gs_calibration_save(const gs_calibration *calibration, const char *gpu, gs_error *error)
{
    char path[PATH_MAX], draft[PATH_MAX + 8];
    if (!gs_calibration_path(path, gpu))
        return gs_fail(error, GS_BAD_CALL,
                       "there is no cache folder: set XDG_CACHE_HOME to an absolute path");
    make_parents(path);
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int descriptor = mkstemp(draft);
    if (descriptor >= 0 && write_costs(calibration, gpu, descriptor) && rename(draft, path) == 0)
        return 0;
    gs_fail(error, GS_BAD_CALL, "cannot write %s: %s. Set XDG_CACHE_HOME to a writable folder",
            path, strerror(errno));
    if (descriptor >= 0)
        unlink(draft);
    return -1;
}
