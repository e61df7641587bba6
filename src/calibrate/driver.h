/* The few functions of the CUDA driver that the probe uses. They are found at run time and declared
 * here, so that the command builds and runs without CUDA. */
#ifndef GS_CALIBRATE_DRIVER_H
#define GS_CALIBRATE_DRIVER_H

#include "util/error.h"

#include <stddef.h>
#include <stdint.h>

typedef void *gs_handle;

/* Each returns the driver's error number, or 0. */
typedef struct {
    int (*init)(unsigned flags);
    int (*error_text)(int status, const char **text);
    int (*device_get)(int *device, int ordinal);
    int (*device_name)(char *name, int size, int device);
    int (*context_retain)(gs_handle *context, int device);
    int (*context_set)(gs_handle context);
    int (*module_load)(gs_handle *module, const void *image);
    int (*function_get)(gs_handle *function, gs_handle module, const char *name);
    int (*allocate_device)(uint64_t *address, size_t bytes);
    int (*allocate_pinned)(void **address, size_t bytes);
    int (*upload)(uint64_t to, const void *from, size_t bytes, gs_handle stream);
    int (*download)(void *to, uint64_t from, size_t bytes, gs_handle stream);
    int (*launch)(gs_handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                  gs_handle stream, void **arguments, void **extra);
    int (*stream_create)(gs_handle *stream, unsigned flags);
    int (*stream_sync)(gs_handle stream);
    int (*event_create)(gs_handle *event, unsigned flags);
    int (*event_record)(gs_handle event, gs_handle stream);
    int (*event_elapsed)(float *milliseconds, gs_handle start, gs_handle end);
    int (*capture_begin)(gs_handle stream, int mode);
    int (*capture_end)(gs_handle stream, gs_handle *graph);
    int (*graph_instantiate)(gs_handle *executable, gs_handle graph, unsigned long long flags);
    int (*graph_launch)(gs_handle executable, gs_handle stream);
} gs_driver;

/* The library stays loaded. */
int gs_driver_load(gs_driver *driver, gs_error *error);

#endif
