/* Gives the threads' time, launches and syncs to a view's rows. */
#ifndef GS_BREAKDOWN_HOST_TIME_H
#define GS_BREAKDOWN_HOST_TIME_H

#include "breakdown/view.h"

void gs_host_time_divide(gs_viewer *viewer);

/* The host code that leads up to a call: since its thread's last one, or since that of a thread
 * that works for it or that it works for. */
gs_host_code gs_host_code_before(const gs_viewer *viewer, uint32_t call);
/* Its row at `time`, which holds until `until` or some earlier time that is left there. */
uint32_t gs_host_code_row(gs_viewer *viewer, const gs_host_code *code, int64_t time,
                          int64_t *until);

#endif
