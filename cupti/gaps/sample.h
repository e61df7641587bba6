/* A sample's way from the gap watcher to the trace. */
#ifndef GS_CUPTI_GAPS_SAMPLE_H
#define GS_CUPTI_GAPS_SAMPLE_H

#include "cupti/gaps/proc.h"
#include "cupti/stack.h"

typedef struct {
    gs_table table; /* of gap samples or of host samples, which have no status */
    int64_t time, thread;
    gs_thread_status status;
} gs_sample;

typedef struct {
    size_t count;
    gs_python_frame frames[GS_PYTHON_DEPTH];
    gs_python_names names[GS_PYTHON_DEPTH];
} gs_python_stack;

/* For the watcher. It unwinds `native`, for which it may wait until a dlopen has ended. Either
 * stack may be NULL. */
void gs_sample_send(const gs_sample *sample, const gs_walk_start *native,
                    const gs_python_stack *python);
/* For the collector: takes a GS_EVENT_SAMPLE. */
void gs_sample_take(const void *event);
/* For the collector: unwinds and stores. False if that would mean waiting for a dlopen. */
bool gs_sample_try(const gs_sample *sample, const gs_walk_start *native);

#endif
