/* The costs that `gapscope calibrate` measured, kept for each combination of GPU, driver and CPU.
 * Nothing here prints or ends the process, so the recorder can use it. */
#ifndef GS_CALIBRATE_CACHE_H
#define GS_CALIBRATE_CACHE_H

#include "util/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GS_CALIBRATION_CAPACITY 64

typedef struct {
    char name[48]; /* a trace holds it as the meta key cost.NAME */
    int64_t value;
} gs_calibrated_cost;

/* Start it zeroed. */
typedef struct {
    gs_calibrated_cost at[GS_CALIBRATION_CAPACITY];
    size_t count;
} gs_calibration;

/* Adds or replaces a cost. */
void gs_calibration_set(gs_calibration *calibration, const char *name, int64_t value);
/* -1 for a cost that is absent. */
int64_t gs_calibration_get(const gs_calibration *calibration, const char *name);
/* Takes a line of the form "NAME NUMBER", and ignores any other. */
void gs_calibration_parse(gs_calibration *calibration, const char *line);

/* `gpu` is the device's name, such as "NVIDIA H100 80GB HBM3". False where neither XDG_CACHE_HOME
 * nor HOME says where the cache is. */
bool gs_calibration_path(char path[PATH_MAX], const char *gpu);
/* Leaves `calibration` empty, and returns false, where this machine has none. */
bool gs_calibration_load(gs_calibration *calibration, const char *gpu);
/* Readers see the old file or the new one, never a part. */
int gs_calibration_save(const gs_calibration *calibration, const char *gpu, gs_error *error);

#endif
