/* What a host thread was doing outside CUDA, from its recorded totals and its samples. */
#ifndef GS_MODEL_HOST_STATE_H
#define GS_MODEL_HOST_STATE_H

#include "model/sites.h"

/* The first four sum to the length of the spans that were asked about. */
typedef struct {
    int64_t running, asleep;
    int64_t not_scheduled; /* ready to run, with no CPU to run on */
    int64_t unknown;
    int64_t system; /* the part of `running` spent in the kernel */
    int64_t faults, major_faults,
        preemptions;   /* in the intervals between readings that touch the spans */
    gs_place function; /* where most of the samples fell; all NULL with none */
    double function_share;
    bool at_line; /* most fell at that very line */
} gs_host_state;

/* For one span. It leaves `function` unknown. */
gs_host_state gs_host_state_during(const gs_thread *thread, gs_span span);
/* For spans that do not overlap. */
gs_host_state gs_host_state_find(const gs_thread *thread, const gs_sites *sites,
                                 const gs_span *spans, size_t count);

/* `running`, `asleep` or `not scheduled` where that holds for most of the time, else NULL. */
const char *gs_host_state_name(const gs_host_state *state);

#endif
