/* Runs a DAG on a virtual clock. */
#ifndef GS_REPLAY_REPLAY_H
#define GS_REPLAY_REPLAY_H

#include "replay/dag.h"

/* Times count from the slice's start. */
typedef struct {
    int64_t time;   /* of the whole slice; for a paced loop, the sum of its latencies */
    gs_span *steps; /* each call's start and return */
    gs_span *tasks; /* each operation's start and end */
} gs_replay;

void gs_replay_run(gs_replay *replay, const gs_dag *dag);
void gs_replay_free(gs_replay *replay);

/* Just the time. */
int64_t gs_replay_time(const gs_dag *dag);

/* How long the step waited for the GPU, or for room in its queue. */
static inline int64_t gs_replay_wait(const gs_replay *replay, const gs_dag *dag, uint32_t step)
{
    gs_span span = replay->steps[step];
    return gs_max(0, span.end - span.start - gs_max(0, gs_step_cost(&dag->steps.at[step])));
}

#endif
