/* A slow iteration's evidence in words. */
#ifndef GS_RULES_JITTER_EVIDENCE_H
#define GS_RULES_JITTER_EVIDENCE_H

#include "rules/jitter/spikes.h"

/* A clause such as `cudaMallocHost took 2.5 ms, and a typical iteration does not call it`. */
const char *gs_spike_evidence(gs_arena *arena, const gs_model *model, const gs_spike *spike);
/* The user's line that the time was spent at, or led up to. */
const gs_site *gs_spent_site(const gs_model *model, const gs_spent *spent);
/* The call as the user wrote it, or NULL. */
const char *gs_spent_call(const gs_model *model, const gs_spent *spent);

/* What a line of a profile is about, such as `host code before cudaMemcpy`. */
const char *gs_line_text(gs_arena *arena, const gs_model *model, gs_line_kind kind,
                         const gs_spent *spent);

#endif
