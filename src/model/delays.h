/* The driver's and the tracer's delays, by thread. */
#ifndef GS_MODEL_DELAYS_H
#define GS_MODEL_DELAYS_H

#include "trace/trace.h"

/* For each thread, its delays of these kinds, merged. Release them with gs_spans_free_all. */
gs_spans *gs_delays_by_thread(const gs_trace *trace, gs_delay_kind first, gs_delay_kind last);

/* Whether one of those fell in the call. */
static inline bool gs_delays_touch(const gs_spans *delays, const gs_call *call)
{
    return gs_spans_overlap(&delays[call->thread], (gs_span){call->start, call->end}) > 0;
}

#endif
