/* Why an iteration took longer than a typical one. */
#ifndef GS_RULES_JITTER_SPIKES_H
#define GS_RULES_JITTER_SPIKES_H

#include "rules/jitter/profile.h"

typedef enum {
    GS_SPIKE_GPU_WORK,
    GS_SPIKE_EXTRA_WORK,
    GS_SPIKE_SLOW_CALL,
    GS_SPIKE_QUEUE_FULL,
    GS_SPIKE_OTHER_STREAM,
    GS_SPIKE_GPU_CLOCKS,
    GS_SPIKE_HOST_RUNNING,
    GS_SPIKE_HOST_ASLEEP,
    GS_SPIKE_PREEMPTED,
    GS_SPIKE_PAGE_FAULTS,
    GS_SPIKE_CPU_QUOTA,
    GS_SPIKE_HOST,
    GS_SPIKE_GIL,
    GS_SPIKE_OTHER_WORKER,
    GS_SPIKE_TRACER,
    GS_SPIKE_UNEXPLAINED,
    GS_SPIKE_CAUSE_COUNT,
} gs_spike_cause;

/* The key in reports, such as slow-call. */
const char *gs_spike_cause_name(gs_spike_cause cause);

typedef struct {
    gs_spike_cause cause;
    gs_span span;      /* of the iteration */
    int64_t extra;     /* over a typical one */
    int64_t usual;     /* the time of that one */
    gs_line line;      /* the one that shows the cause best; its counts are 0 where none does */
    int64_t ns;        /* of the extra time, what the evidence accounts for */
    int64_t count;     /* extra operations, page faults or preemptions */
    uint32_t stranger; /* other-stream: the operation in the way; GS_NONE for another process's */
    uint32_t holder;   /* gil: the thread that had it, or GS_NONE */
    bool collects;     /* gil: that thread collected garbage */
    double company;    /* other-worker: the requests beside it, on average */
    int64_t asleep;    /* other-worker: its thread's sleep, waits for the GPU apart */
    int64_t mhz, typical_mhz;
    gs_place function; /* the host function that samples name */
    bool first_use;    /* most of it was loading or compiling */
    bool more_passes;  /* extra-work: only more of what every iteration does */
    bool as_usual;     /* it misses a deadline that a typical iteration misses too */
    bool opens_pass;   /* it may wait for what the loop around it launched */
} gs_spike;

/* A kernel's blocks, or the bytes of another operation. */
int64_t gs_op_size(const gs_trace *trace, uint32_t index);

/* For the iteration that the profile has taken. */
gs_spike gs_spike_explain(const gs_profile *profile);

#endif
