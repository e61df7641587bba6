/* What a simulation gives: when everything ran, and what bound it. */
#ifndef GS_REPLAY_TIMELINE_H
#define GS_REPLAY_TIMELINE_H

#include "util/numbers.h"

/* The event that something waited for last. */
typedef struct {
    enum {
        GS_AFTER_NOTHING, /* the slice's start, work from before it, or the pace */
        GS_AFTER_STEP_START,
        GS_AFTER_STEP_END,
        GS_AFTER_TASK_START,
        GS_AFTER_TASK_END,
    } event;
    uint32_t index;
} gs_binding;

/* Times count from the slice's start. */
typedef struct {
    int64_t time;   /* of the whole slice; for a paced loop, the sum of its latencies */
    gs_span *steps; /* each call's start and return */
    gs_span *tasks; /* each operation's start and end */
    gs_binding *step_starts, *step_ends, *task_starts;
} gs_replay;

#endif
