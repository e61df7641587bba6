/* What a checking run compares: the launches, and all that the host got back. */
#ifndef GS_TRIAL_PRELOAD_DIGESTS_H
#define GS_TRIAL_PRELOAD_DIGESTS_H

#include "trial/preload/kernels.h"

/* Rows of host memory, in slices. */
typedef struct {
    uintptr_t address;
    size_t width, height, depth;
    size_t pitch, slice_pitch;
} gs_host_rows;

/* For the lock's holder, after the launch has succeeded. */
void gs_digests_add_launch(gs_known_kernel *kernel, const gs_launch_request *request);
void gs_digests_add_rows(const gs_host_rows *rows);
/* The same, once the stream has come to this point. */
void gs_digests_add_rows_later(const gs_host_rows *rows, CUstream stream);

#endif
