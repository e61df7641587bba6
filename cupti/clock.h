/* The trace's time axis: the wall clock as it stood at the start, going on without steps. */
#ifndef GS_CUPTI_CLOCK_H
#define GS_CUPTI_CLOCK_H

#include "util/numbers.h"

#include <stdbool.h>
#include <time.h>

extern int64_t gs_clock_offset;

static inline int64_t gs_clock_read(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) < 0 ? -1 : time.tv_sec * GS_SECOND + time.tv_nsec;
}

static inline int64_t gs_now(void)
{
    return gs_clock_read(CLOCK_MONOTONIC) + gs_clock_offset;
}

/* CUPTI stamps its records with a clock that can be stepped. These are for the collector. */

/* Compares the two clocks. True if CUPTI's has stepped since the last time. */
bool gs_clock_watch(void);
/* An interval of CUPTI's on our axis; all 0 if it has no times, or a step made nonsense of them. */
gs_span gs_clock_convert(uint64_t start, uint64_t end);

#endif
