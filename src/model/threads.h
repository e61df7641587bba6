/* The order of calls on each thread, and between threads that hand work to each other. */
#ifndef GS_MODEL_THREADS_H
#define GS_MODEL_THREADS_H

#include "trace/trace.h"

/* Each has an entry for each call. */
typedef struct {
    uint32_t *previous; /* the one before it on its thread */
    uint32_t *handover; /* the other thread's call that its thread was waiting for */
} gs_threads;

gs_threads gs_threads_link(const gs_trace *trace);
void gs_threads_free(gs_threads *threads);

/* The time outside CUDA that ends with this call; empty for a thread's first. */
static inline gs_span gs_threads_gap(const gs_threads *threads, const gs_trace *trace,
                                     uint32_t call)
{
    const gs_call *calls = trace->calls.at;
    uint32_t previous = threads->previous[call];
    return (gs_span){previous == GS_NONE ? calls[call].start : calls[previous].end,
                     calls[call].start};
}

#endif
