/* The calling thread's running totals: CPU time, switches, run-queue delay and page faults. */
#ifndef GS_CUPTI_THREAD_STATE_H
#define GS_CUPTI_THREAD_STATE_H

#include "cupti/system.h"
#include "trace/rows.h"

typedef struct {
    gs_thread_state_row last;
    int64_t stale_at; /* when a thread with no long gap or call is read again */
    int64_t interval;
    int schedstat; /* a descriptor, or -1 */
    gs_file_identity identity;
    unsigned openings;
} gs_thread_meter;

void gs_thread_meter_open(gs_thread_meter *meter, int64_t thread);
/* Sends a reading to the collector. It costs the thread up to 4 us. */
void gs_thread_meter_read(gs_thread_meter *meter, int64_t now);
void gs_thread_meter_close(gs_thread_meter *meter);

#endif
