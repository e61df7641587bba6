/* The untraced program under three sets of assumptions, from which each gain gets its range. */
#ifndef GS_REPLAY_WHAT_IF_H
#define GS_REPLAY_WHAT_IF_H

#include "findings/rule.h"

enum {
    GS_PESSIMISTIC,
    GS_LIKELIEST,
    GS_OPTIMISTIC,
    GS_SCENARIOS
};

typedef struct {
    int64_t of[GS_SCENARIOS];
} gs_times;

typedef struct {
    gs_dag dags[GS_SCENARIOS];
    gs_times times;
    gs_replay replay; /* of the likeliest DAG */
    int64_t replayed; /* with the tracer's cost left in, and no edit */
    double error;     /* of that against the trace */
    int64_t outside;  /* the window's time beyond the slice, where a gain is for the window */
} gs_what_if;

/* False where the slice cannot be replayed. Free it even then. */
bool gs_what_if_start(gs_what_if *what_if, const gs_model *model, gs_slice slice);
void gs_what_if_apply(gs_what_if *what_if, const gs_candidate *candidate);
void gs_what_if_free(gs_what_if *what_if);

gs_speedup gs_what_if_speedup(const gs_what_if *what_if, gs_times before, gs_times after);
/* For a saving that was tried on the likeliest DAG alone. */
gs_speedup gs_what_if_saving(const gs_what_if *what_if, int64_t saved);

#endif
