/* Times CUDA calls and the GPU's handling of them, in this process, traced or not. */
#ifndef GS_CALIBRATE_PROBE_H
#define GS_CALIBRATE_PROBE_H

#include "calibrate/cache.h"

/* The kernel that it launches for most measurements. */
#define GS_PROBE_KERNEL "gs_empty"
#define GS_GPU_NAME_SIZE 256

/* Measures the first visible GPU. It leaves the driver running and the thread bound to one CPU, so
 * it is for a process that ends next. */
int gs_probe_measure(gs_calibration *costs, char gpu[GS_GPU_NAME_SIZE], gs_error *error);

#endif
