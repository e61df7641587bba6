/* The state of a running replay, shared by its host side (replay.c) and its GPU side (gpu.c). */
#ifndef GS_REPLAY_MACHINE_H
#define GS_REPLAY_MACHINE_H

#include "replay/dag.h"
#include "replay/timeline.h"
#include "util/heap.h"

/* Earlier than any time in a replay. */
#define GS_LONG_AGO (-GS_TIME_LIMIT)

/* At equal times, in this order. */
typedef enum {
    GS_EVENT_ENGINE, /* an engine's next task may have finished */
    GS_EVENT_TASK_END,
    GS_EVENT_TASK_READY,
    GS_EVENT_STEP,
} gs_event_kind;

/* Tasks and waiting calls are both nodes: the tasks first, then a node for each step. */
typedef struct {
    int64_t earliest; /* by its launch */
    int64_t cleared;  /* when the last of the work ahead of it ended */
    gs_binding cleared_by;
    uint32_t blockers;   /* what it still waits for */
    uint32_t dependents; /* a list in `edges` */
    uint32_t
        behind; /* the next task in its hardware queue; for a step, the list that it releases */
    bool started, done;
} gs_node;

typedef struct {
    uint32_t node, next;
} gs_edge;

typedef struct {
    uint32_t tail;      /* its last task */
    uint32_t pending;   /* entries in its launch queue */
    gs_indexes stalled; /* steps that wait for room in it */
    int64_t free_at;    /* when the last of its finished work ended */
    gs_binding freed_by;
    bool active;
    bool alone; /* its work is ordered with no other lane's unless an event says so */
} gs_lane_state;

typedef struct {
    gs_heap running; /* by the progress at which they finish */
    gs_heap waiting; /* by when they became ready */
    double progress, room, load;
    int64_t time, due;
} gs_engine_state;

typedef struct gs_machine {
    const gs_dag *dag;
    gs_replay *replay;
    void (*resume)(struct gs_machine *machine, uint32_t step); /* what it awaited has ended */
    gs_heap events;
    gs_node *nodes;
    GS_LIST(gs_edge) edges;
    gs_lane_state *lanes;
    gs_indexes active; /* lanes that may have unfinished work */
    gs_engine_state *engines;
    gs_map channels; /* the last task in each hardware queue of each context */
} gs_machine;

static inline void gs_machine_post(gs_machine *machine, int64_t time, gs_event_kind kind,
                                   uint32_t index)
{
    gs_heap_push(&machine->events, time, (uint64_t)kind << 32 | index);
}

#endif
