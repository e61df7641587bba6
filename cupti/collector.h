/* The collector thread: it turns the threads' events and CUPTI's records into rows, and keeps the
 * recording's schedule. It calls CUPTI and never touches the disk. */
#ifndef GS_CUPTI_COLLECTOR_H
#define GS_CUPTI_COLLECTOR_H

#include "config/recording.h"

/* From here on the store is the collector's. `recording` must outlive the process. */
int gs_collector_start(const gs_recording *recording, int64_t start, gs_error *error);

/* Has all that CUPTI will give, and the ring, committed; and the trace closed if `is_last`. False
 * if the disk or CUPTI stalled for longer than `patience`. Safe in a signal handler. */
bool gs_collector_save(bool is_last, int64_t patience);
/* Has the collector start or pause recording. False if it has not done so within `patience`. */
bool gs_collector_switch(bool on, int64_t patience);

#endif
