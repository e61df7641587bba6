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

/* Spikes within `reported` (merged) belong to a finding about a loop around this one. Those that
 * the new findings are about are added to it. */
void gs_jitter_findings_add(gs_analysis *analysis, const gs_slow_loop *slow, gs_spans *reported);

#endif
