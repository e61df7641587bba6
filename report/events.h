/* What the page's timeline and Perfetto call a trace's tracks and events. */
#ifndef GS_REPORT_EVENTS_H
#define GS_REPORT_EVENTS_H

#include "analysis/result.h"

/* Kinds of event begin with those of gs_bar_kind. */
enum {
    GS_EVENT_RANGE = GS_BAR_GRAPH + 1,
    GS_EVENT_BUSY,
    GS_EVENT_IDLE, /* plus a gs_idle_cause */
    GS_EVENT_KIND_COUNT = GS_EVENT_IDLE + GS_IDLE_CAUSE_COUNT,
};

const char *gs_event_kind_name(int kind);
int gs_event_op_kind(const gs_shape_row *shape);

/* `1,024 blocks of 256 threads, 32 registers`, `pageable memory`; NULL where nothing is known. */
const char *gs_event_shape_text(gs_arena *arena, const gs_shape_row *shape);
/* `4711`; `#1` and so on for threads whose ids the trace lacks. */
const char *gs_event_thread_number(gs_arena *arena, const gs_trace *trace, int64_t id);
const char *gs_event_thread_text(gs_arena *arena, const gs_trace *trace, const gs_thread *thread);
const char *gs_event_stream_text(gs_arena *arena, const gs_stream *stream);
const char *gs_event_device_text(gs_arena *arena, const gs_device_row *device);

#endif
