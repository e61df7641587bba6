/* Which slow iterations are worth a finding, and the findings, one for each cause. */
#ifndef GS_RULES_JITTER_JITTER_H
#define GS_RULES_JITTER_JITTER_H

#include "findings/finding.h"
#include "rules/jitter/pace.h"

/* A loop's slow iterations, by start. */
typedef struct {
    const gs_model *model;
    const gs_loop *loop;
    gs_pacer pacer;
    int64_t median;   /* of gs_slow_loop_time */
    int64_t deadline; /* 0 where the loop has none */
    GS_LIST(gs_spike) spikes;
} gs_slow_loop;

/* A deadline is held against the pace; with none, an iteration is slow by its own time. */
int64_t gs_slow_loop_time(const gs_slow_loop *slow, const gs_iteration *iteration);
/* What that time went to, beyond the profile's typical iteration. */
gs_spike gs_slow_loop_explain(const gs_slow_loop *slow, gs_profile *profile,
                              const gs_iteration *iteration);
/* How often those that are more than noise recur, where they do so regularly; else 0. */
int64_t gs_slow_loop_period(const gs_slow_loop *slow);

/* What findings have said so far, so that those about an inner loop do not repeat it. */
typedef struct {
    gs_spans spans; /* merged */
    bool causes[GS_SPIKE_CAUSE_COUNT];
} gs_reported;

void gs_jitter_findings_add(gs_findings *findings, gs_arena *arena, const gs_slow_loop *slow,
                            gs_reported *reported);

#endif
