/* A slow iteration's evidence in words. */
#ifndef GS_RULES_JITTER_EVIDENCE_H
#define GS_RULES_JITTER_EVIDENCE_H

#include "analysis/analysis.h"
#include "rules/jitter/spikes.h"

/* A clause such as `cudaMallocHost took 2.5 ms, and a typical iteration does not call it`. */
const char *gs_spike_evidence(gs_arena *arena, const gs_model *model, const gs_spike *spike);
/* The user's line that the time was spent at, or led up to. */
const gs_site *gs_spent_site(const gs_model *model, const gs_spent *spent);
/* The call as the user wrote it, or NULL. */
const char *gs_spent_call(const gs_model *model, const gs_spent *spent);

/* Fills the analysis's `iteration_lines` for the iteration that the profile has taken. */
void gs_iteration_lines_fill(gs_analysis *analysis, const gs_profile *profile,
                             const gs_iteration *iteration);

#endif
