/* The order of calls on each thread, and between threads that hand work to each other. */
#ifndef GS_MODEL_THREADS_H
#define GS_MODEL_THREADS_H

#include "model/autograd/ties.h"

/* Each has an entry for each call. The usual one is 0, so that most pages are never touched. */
typedef struct {
    uint32_t *skipped; /* other threads' calls since the one before it on its thread */
    uint32_t *giver;   /* gs_threads_giver plus 1 */
} gs_threads;

gs_threads gs_threads_link(const gs_trace *trace, const gs_ties *ties);
void gs_threads_free(gs_threads *threads);

/* The call before this one on its thread, or GS_NONE. */
static inline uint32_t gs_threads_previous(const gs_threads *threads, uint32_t call)
{
    return call - 1 - threads->skipped[call];
}

/* The other thread's call that this one's thread was waiting for, or GS_NONE. */
static inline uint32_t gs_threads_giver(const gs_threads *threads, uint32_t call)
{
    return threads->giver[call] - 1;
}

/* Another thread's call that may have held the driver for most of this one, or GS_NONE. */
uint32_t gs_threads_rival(const gs_trace *trace, uint32_t index);

/* The time outside CUDA that ends with this call; empty for a thread's first. */
static inline gs_span gs_threads_gap(const gs_threads *threads, const gs_trace *trace,
                                     uint32_t call)
{
    const gs_call *calls = trace->calls.at;
    uint32_t previous = gs_threads_previous(threads, call);
    return (gs_span){previous == GS_NONE ? calls[call].start : calls[previous].end,
                     calls[call].start};
}

#endif
