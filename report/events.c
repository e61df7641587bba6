#include "report/events.h"

#include "report/wording.h"

#include <inttypes.h>

const char *gs_event_kind_name(int kind)
{
    static const char *const names[GS_EVENT_IDLE] = {
        [GS_BAR_CALL] = "call",     [GS_BAR_WAIT] = "wait",     [GS_BAR_KERNEL] = "kernel",
        [GS_BAR_COPY] = "copy",     [GS_BAR_MEMSET] = "memset", [GS_BAR_GRAPH] = "graph",
        [GS_EVENT_RANGE] = "range", [GS_EVENT_BUSY] = "busy",
    };
    return kind < GS_EVENT_IDLE ? names[kind]
                                : gs_idle_cause_name((gs_idle_cause)(kind - GS_EVENT_IDLE));
}

int gs_event_op_kind(const gs_shape_row *shape)
{
    switch (shape->kind) {
    case GS_OP_COPY:
        return GS_BAR_COPY;
    case GS_OP_MEMSET:
        return GS_BAR_MEMSET;
    case GS_OP_GRAPH:
        return GS_BAR_GRAPH;
    default:
        return GS_BAR_KERNEL;
    }
}

static const char *dimensions_text(gs_arena *arena, int64_t x, int64_t y, int64_t z,
                                   const char *noun)
{
    if (z > 1)
        return gs_arena_print(arena, "%" PRId64 "x%" PRId64 "x%" PRId64 " %ss", x, y, z, noun);
    if (y > 1)
        return gs_arena_print(arena, "%" PRId64 "x%" PRId64 " %ss", x, y, noun);
    return x > 0 ? gs_wording_count(arena, x, noun) : NULL;
}

const char *gs_event_shape_text(gs_arena *arena, const gs_shape_row *shape)
{
    if (shape->source == GS_MEMORY_PAGEABLE || shape->destination == GS_MEMORY_PAGEABLE)
        return "pageable host memory";
    if (shape->source == GS_MEMORY_PINNED || shape->destination == GS_MEMORY_PINNED)
        return "pinned host memory";
    const char *text = gs_wording_join(
        arena, dimensions_text(arena, shape->grid_x, shape->grid_y, shape->grid_z, "block"), " of ",
        dimensions_text(arena, shape->block_x, shape->block_y, shape->block_z, "thread"));
    if (shape->registers > 0)
        text = gs_wording_join(arena, text, ", ",
                               gs_wording_count(arena, shape->registers, "register"));
    int64_t shared;
    if (!__builtin_add_overflow(shape->static_shared, shape->dynamic_shared, &shared) && shared > 0)
        text = gs_wording_join(
            arena, text, ", ",
            gs_arena_print(arena, "%s of shared memory", gs_bytes_text(shared).text));
    return text;
}

/* No system gives a negative id: it is the low half of a handle, and tells a reader nothing. */
const char *gs_event_thread_number(gs_arena *arena, const gs_trace *trace, int64_t id)
{
    if (id >= 0)
        return gs_arena_print(arena, "%" PRId64, id);
    size_t number = 1;
    GS_EACH(thread, trace->threads)
        number += thread->id < id;
    return gs_arena_print(arena, "#%zu", number);
}

const char *gs_event_thread_text(gs_arena *arena, const gs_trace *trace, const gs_thread *thread)
{
    return gs_arena_print(arena, "Thread %s%s%s", gs_event_thread_number(arena, trace, thread->id),
                          thread->name[0] ? " " : "", thread->name);
}

const char *gs_event_stream_text(gs_arena *arena, const gs_stream *stream)
{
    return gs_arena_print(arena, "Stream %" PRId64 "%s", stream->id,
                          stream->kind == GS_STREAM_LEGACY ? " (default)" : "");
}

const char *gs_event_device_text(gs_arena *arena, const gs_device_row *device)
{
    return gs_wording_join(arena, gs_arena_print(arena, "GPU %" PRId64, device->id), ": ",
                           device->name[0] ? device->name : NULL);
}
