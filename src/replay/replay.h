/* A discrete-event simulation of a DAG. */
#ifndef GS_REPLAY_REPLAY_H
#define GS_REPLAY_REPLAY_H

#include "replay/dag.h"
#include "replay/timeline.h"

void gs_replay_run(gs_replay *replay, const gs_dag *dag);
void gs_replay_free(gs_replay *replay);

/* Just the time. */
int64_t gs_replay_time(const gs_dag *dag);

/* What the time is measured over: the whole slice, or each iteration of a paced loop. */
typedef struct {
    gs_span span;
    gs_binding last; /* the event that ends it */
} gs_measured;

/* One for each of the slice's iterations; with no pacing only the first is used. The caller frees
 * them. */
gs_measured *gs_replay_measure(const gs_replay *replay, const gs_dag *dag);

/* When any device works in the replay, merged. */
gs_spans gs_replay_busy(const gs_replay *replay, const gs_dag *dag);

/* How long the step waited for the GPU, or for room in its queue. */
static inline int64_t gs_replay_wait(const gs_replay *replay, const gs_dag *dag, uint32_t step)
{
    gs_span span = replay->steps[step];
    return gs_max(0, span.end - span.start - gs_max(0, gs_step_cost(&dag->steps.at[step])));
}

#endif
