/* Gives the GPUs' busy and idle time to a view's rows. */
#ifndef GS_BREAKDOWN_GPU_TIME_H
#define GS_BREAKDOWN_GPU_TIME_H

#include "breakdown/view.h"

void gs_gpu_time_divide(gs_viewer *viewer);

#endif
