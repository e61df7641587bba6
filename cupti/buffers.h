/* The buffers that CUPTI fills with activity records. */
#ifndef GS_CUPTI_BUFFERS_H
#define GS_CUPTI_BUFFERS_H

#include "cupti/library.h"

#include <stdbool.h>

int gs_buffers_start(gs_error *error);
/* Before the first conditional node is traced. Returns the number of operations inside such nodes
 * that CUPTI can hold, or 0 if it is too old to say. */
int64_t gs_buffers_reserve_for_conditions(void);
/* Asks for the buffers whose records are all complete, or by force for all. Force is for the end:
 * an operation that is still running loses its times. */
void gs_buffers_flush(bool force);
/* When the oldest buffer that has not been drained was lent, or INT64_MAX. */
int64_t gs_buffers_out_since(void);
/* For the collector: passes on the records that have come back. */
void gs_buffers_drain(void (*take)(const CUpti_Activity *record));
/* The number of records that were lost since the last call. */
int64_t gs_buffers_count_lost(void);

#endif
