/* What the recorder keeps for each thread that calls CUDA. */
#ifndef GS_CUPTI_CALLER_H
#define GS_CUPTI_CALLER_H

#include "cupti/facts/reader.h"
#include "cupti/gaps/board.h"
#include "cupti/lane.h"
#include "cupti/sampler.h"
#include "cupti/stack.h"
#include "cupti/thread_state.h"

typedef struct {
    /* The period of recording in which the thread's open call began, or 0 outside a call. */
    volatile unsigned open_in;
    gs_call_event call;    /* the open call, or the last */
    int64_t context_since; /* the start of the call that may be creating a context, or 0 */
    bool created_context;
    bool is_cold; /* the open call follows a long gap */
    gs_post *post;
    gs_thread_meter meter;
    gs_sampler sampler;
    gs_stack_cache stacks;
    gs_fact_state facts;
} gs_caller;

/* The calling thread's, made on first use. NULL without memory. */
gs_caller *gs_caller_mine(void);
/* The same, or NULL if it has none. Safe in a signal handler. */
gs_caller *gs_caller_existing(void);
/* The key of the thread's present stack. The time that a new one takes is marked as the tracer's.
 */
uint64_t gs_caller_take_stack(gs_caller *caller, uint32_t function);

#endif
