/* The critical path of a replay: the chain of calls, operations and waits that sets its time.
 * Verdicts, what follows a fix, blame and the merging of findings are all read from it. */
#ifndef GS_REPLAY_CRITICAL_PATH_H
#define GS_REPLAY_CRITICAL_PATH_H

#include "replay/replay.h"

typedef enum {
    GS_PATH_COMPUTE,       /* kernels, graphs, memsets and copies within a GPU */
    GS_PATH_TRANSFER,      /* copies between the host and a GPU */
    GS_PATH_COMMUNICATION, /* collectives and copies between GPUs */
    GS_PATH_HOST_CODE,
    GS_PATH_CALL,
    GS_PATH_LAUNCH_LATENCY, /* and the gaps between queued operations */
    GS_PATH_FIRST_USE,
    GS_PATH_SEMAPHORE, /* from here on, in the order of gs_hold_kind */
    GS_PATH_HOST_FUNCTION,
    GS_PATH_OTHER_CONTEXT,
    GS_PATH_OTHER_PROCESS,
    GS_PATH_UNEXPLAINED,
    GS_PATH_KINDS,
} gs_path_kind;

/* The key in reports, such as host-code. */
const char *gs_path_kind_name(gs_path_kind kind);

typedef struct {
    gs_span span;
    gs_path_kind kind;
    uint32_t step; /* the call, the one that host code leads up to, or the one that issued `task` */
    uint32_t task; /* either may be GS_NONE */
} gs_path_segment;

/* Time by kind. */
typedef struct {
    int64_t of[GS_PATH_KINDS];
} gs_path_times;

typedef struct {
    GS_LIST(gs_path_segment)
    segments;            /* latest first; a paced loop has a chain for each iteration */
    gs_path_times times; /* sums to the replay's time */
} gs_path;

/* For a replay that ran to its end. Release it with free(path.segments.at). */
gs_path gs_path_find(const gs_replay *replay, const gs_dag *dag);

/* A key for a segment's kind and place, which holds from one edit of a DAG to the next. */
uint64_t gs_path_place(const gs_path_segment *segment, const gs_dag *dag);

gs_path_kind gs_path_kind_of_shape(const gs_shape_row *shape);

static inline gs_path_kind gs_path_kind_of_hold(gs_hold_kind hold)
{
    return hold == GS_HOLD_NONE ? GS_PATH_COMPUTE
                                : (gs_path_kind)(GS_PATH_SEMAPHORE + (hold - GS_HOLD_SEMAPHORE));
}

static inline bool gs_path_kind_is_gpu_work(gs_path_kind kind)
{
    return kind <= GS_PATH_COMMUNICATION;
}

#endif
