/* What the recorder keeps for each thread that calls CUDA, and the sampling of such threads. */
#ifndef GS_CUPTI_CALLER_H
#define GS_CUPTI_CALLER_H

#include "cupti/lane.h"
#include "cupti/stack.h"
#include "cupti/thread_state.h"

#include <time.h>

typedef struct {
    /* The period of recording in which the thread's open call began, or 0 outside a call. */
    volatile unsigned open_in;
    gs_call_event call;    /* the open call, or the last */
    int64_t context_since; /* the start of the call that may be creating a context, or 0 */
    bool created_context;
    gs_thread_meter meter;
    bool has_timer;
    timer_t timer;
    gs_stack_cache stacks;
} gs_caller;

/* Samples each calling thread's stack while it runs outside CUDA. False if no signal is free. */
bool gs_callers_sample(void);
/* The calling thread's, made on first use. NULL without memory. */
gs_caller *gs_caller_mine(void);
/* Whether the calling thread has one. */
bool gs_caller_exists(void);

#endif
