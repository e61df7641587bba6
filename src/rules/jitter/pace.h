/* The pace at which a loop's iterations complete. While the host runs ahead of the GPU, a period is
 * only the time to enqueue the work, so nothing may be judged by it alone. */
#ifndef GS_RULES_JITTER_PACE_H
#define GS_RULES_JITTER_PACE_H

#include "rules/jitter/spikes.h"

typedef struct {
    const gs_model *model;
    const gs_loop *loop;
    /* The GPU's time for each unit of an iteration's work: over 1 for the gaps between queued
     * operations, under 1 where it works on several iterations at once. 0 for several
     * workers, whose work runs side by side. */
    double gpu_weight;
} gs_pacer;

gs_pacer gs_pacer_of(const gs_model *model, const gs_loop *loop);
/* The iteration's time, or its GPU work where that takes longer. */
int64_t gs_pacer_time(const gs_pacer *pacer, const gs_iteration *iteration);
/* Where the GPU sets the iteration's pace, blames its longest operation and returns true. */
bool gs_pacer_blame_gpu(const gs_pacer *pacer, const gs_iteration *iteration, gs_spike *spike);

#endif
