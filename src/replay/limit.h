/* What a replayed program spends its time on. */
#ifndef GS_REPLAY_LIMIT_H
#define GS_REPLAY_LIMIT_H

#include "replay/replay.h"

typedef struct {
    enum {
        GS_BOUND_BY_KERNELS,
        GS_BOUND_BY_COPIES,
        GS_BOUND_BY_HOST_CODE,
        GS_BOUND_BY_CALLS,
    } kind;
    double busy;    /* the share of the time in which the busiest device works */
    double copying; /* the share in which it copies to or from the host */
    double share;   /* that of the largest item of that kind: */
    uint32_t shape; /* a kernel or copy, */
    uint32_t call;  /* or a call, or the call that host code leads up to */
} gs_bound;

gs_bound gs_replay_bound(const gs_replay *replay, const gs_dag *dag);

/* When any device works in the replay, merged. */
gs_spans gs_replay_busy(const gs_replay *replay, const gs_dag *dag);

#endif
