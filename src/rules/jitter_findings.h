/* Which slow iterations are worth a finding, and the findings, one for each cause. */
#ifndef GS_RULES_JITTER_FINDINGS_H
#define GS_RULES_JITTER_FINDINGS_H

#include "model/spikes.h"
#include "rules/analysis.h"

/* A loop's slow iterations, by start. */
typedef struct {
    const gs_model *model;
    const gs_loop *loop;
    int64_t median;
    int64_t deadline; /* 0 where the loop has none */
    GS_LIST(gs_spike) spikes;
} gs_slow_loop;

/* How often those that are more than noise recur, where they do so regularly; else 0. */
int64_t gs_slow_loop_period(const gs_slow_loop *slow);

/* What findings have said so far, so that those about an inner loop do not repeat it. */
typedef struct {
    gs_spans spans; /* merged */
    bool causes[GS_SPIKE_CAUSE_COUNT];
} gs_reported;

void gs_jitter_findings_add(gs_analysis *analysis, const gs_slow_loop *slow, gs_reported *reported);

#endif
