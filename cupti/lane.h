/* How a thread hands events to the collector: through a queue of its own, with no lock. */
#ifndef GS_CUPTI_LANE_H
#define GS_CUPTI_LANE_H

#include "cupti/python.h"
#include "trace/rows.h"

#include <stdbool.h>
#include <stddef.h>

/* A kind below GS_TABLE_COUNT is a row of that table, which must hold no text. Where a row refers
 * to a stack, it holds the stack's key. */
enum {
    GS_EVENT_CALL = GS_TABLE_COUNT,
    GS_EVENT_ARGUMENTS,
    GS_EVENT_STACK,
    GS_EVENT_PYTHON_FRAME,
    GS_EVENT_THREAD,
    GS_EVENT_RANGE,
    GS_EVENT_SNAPSHOT,
    GS_EVENT_SAMPLE,
};

typedef struct {
    gs_call_row row;     /* `name` is a function's number */
    bool expects_kernel; /* CUPTI owes a record for it */
} gs_call_event;

/* Comes before the thread's first use of `key`. */
typedef struct {
    uint64_t key;
    uint32_t native_count, python_count;
    uint64_t frames[]; /* innermost first: places in the code, then keys of Python frames */
} gs_stack_event;

typedef struct {
    uint64_t key;
    int line;
    gs_python_names names;
} gs_python_frame_event;

typedef struct {
    int64_t id;
    char name[16];
} gs_thread_event;

typedef struct {
    int64_t start, end, thread;
    char name[];
} gs_range_event;

/* Room for an event of this thread, to fill in and publish. NULL if the collector is too far
 * behind; the event is then counted as lost. */
void *gs_lane_reserve(int kind, size_t size);
void gs_lane_publish(void);
/* Reserves, copies and publishes. */
bool gs_lane_put(int kind, const void *event, size_t size);
void gs_lane_put_delay(gs_delay_kind kind, int64_t thread, int64_t start, int64_t end);
/* Whether a signal handler may add to this thread's lane. */
bool gs_lane_is_ready(void);

/* For the collector. Each thread's events come in order; what was lost comes as a row of holes. */
void gs_lanes_drain(void (*take)(int kind, const void *event));
/* In the child of a fork, whose lanes are gone. */
void gs_lanes_abandon(void);

#endif
