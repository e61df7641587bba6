#include "import/kineto_events.h"

#include "trace/collective.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct gs_kineto_call {
    gs_span span;
    int64_t thread, correlation, name;
};

static gs_span span_of(const gs_kineto_event *event)
{
    int64_t end;
    if (event->start == GS_KINETO_ABSENT || event->duration == GS_KINETO_ABSENT ||
        __builtin_add_overflow(event->start, event->duration, &end))
        return (gs_span){0, 0};
    return (gs_span){event->start, end};
}

static void widen(gs_span *span, gs_span other)
{
    if (other.start >= other.end)
        return;
    *span = span->start == span->end ? other : gs_span_hull(*span, other);
}

static void add_call(gs_kineto *kineto, const gs_kineto_event *event)
{
    kineto->several_processes |= kineto->calls.count && event->pid != kineto->pid;
    kineto->pid = event->pid;
    struct gs_kineto_call call = {span_of(event), event->tid, event->correlation,
                                  gs_emit_string(&kineto->emitter, event->name)};
    GS_PUSH(kineto->calls, call);
}

static void emit_group(gs_emitter *emitter, int64_t shape, const gs_kineto_event *event)
{
    gs_arena arena = {0};
    const char *space = *event->group && *event->group_ranks ? " " : "";
    gs_emit_meta(emitter, gs_arena_print(&arena, GS_GROUP_KEY "%" PRId64, shape),
                 gs_arena_print(&arena, "%s%s%s", event->group, space, event->group_ranks));
    gs_arena_free(&arena);
}

/* Several process groups may use one stream, so each gets shapes of its own. */
static int64_t emit_shape(gs_emitter *emitter, const gs_kineto_event *event, gs_shape_row shape)
{
    uint64_t key = gs_hash_text(0, shape.name);
    if ((!*event->group && !*event->group_ranks) || !gs_shape_is_collective(&shape))
        return gs_emit_shape(emitter, shape, key);
    size_t known = emitter->shapes.count;
    key = gs_hash_text(gs_hash_text(key, event->group), event->group_ranks);
    int64_t id = gs_emit_shape(emitter, shape, key);
    if (emitter->shapes.count > known)
        emit_group(emitter, id, event);
    return id;
}

static void add_op(gs_kineto *kineto, const gs_kineto_event *event, gs_shape_row shape)
{
    shape.carveout = -1;
    shape.graph = event->graph;
    gs_span span = span_of(event);
    gs_op_row op = {
        .start_ns = span.start,
        .end_ns = span.end,
        .device = event->device != GS_KINETO_ABSENT ? event->device : event->pid,
        .context = event->context,
        .stream = event->stream != GS_KINETO_ABSENT ? event->stream : event->tid,
        .correlation = event->correlation,
        .shape = emit_shape(&kineto->emitter, event, shape),
        .bytes = event->bytes,
        .channel = event->channel + 1,
    };
    gs_emit(&kineto->emitter, GS_TABLE_GPU_OPS, &op);
}

/* Kineto gives static and dynamic shared memory as one sum. */
static void add_kernel(gs_kineto *kineto, const gs_kineto_event *event)
{
    gs_shape_row shape = {
        .kind = GS_OP_KERNEL,
        .name = event->name,
        .grid_x = event->grid[0],
        .grid_y = event->grid[1],
        .grid_z = event->grid[2],
        .block_x = event->block[0],
        .block_y = event->block[1],
        .block_z = event->block[2],
        .registers = event->registers,
        .dynamic_shared = event->shared,
    };
    add_op(kineto, event, shape);
}

/* The kind of memory that is named after the first `lead`. */
static gs_memory_kind memory_after(const char *name, const char *lead)
{
    static const struct {
        const char *word;
        gs_memory_kind kind;
    } kinds[] = {
        {"Pageable", GS_MEMORY_PAGEABLE}, {"Pinned", GS_MEMORY_PINNED},
        {"Device", GS_MEMORY_DEVICE},     {"Array", GS_MEMORY_DEVICE},
        {"Managed", GS_MEMORY_MANAGED},
    };
    const char *found = strstr(name, lead);
    for (size_t i = 0; found && i < GS_COUNT(kinds); i++)
        if (gs_text_starts_with(found + strlen(lead), kinds[i].word))
            return kinds[i].kind;
    return GS_MEMORY_UNKNOWN;
}

/* From a name such as "Memcpy HtoD (Pageable -> Device)". */
static gs_direction direction_of(const char *name)
{
    const char *to = strstr(name, "to");
    if (!to || to == name)
        return GS_DIRECTION_NONE;
    if (to[-1] == 'P')
        return GS_PEER_TO_PEER;
    if (to[-1] == 'H')
        return to[2] == 'H' ? GS_HOST_TO_HOST : GS_HOST_TO_DEVICE;
    return to[2] == 'H' ? GS_DEVICE_TO_HOST : GS_DEVICE_TO_DEVICE;
}

static void add_copy(gs_kineto *kineto, const gs_kineto_event *event)
{
    add_op(kineto, event,
           (gs_shape_row){.kind = GS_OP_COPY,
                          .direction = direction_of(event->name),
                          .source = memory_after(event->name, "("),
                          .destination = memory_after(event->name, "-> ")});
}

static void add_memset(gs_kineto *kineto, const gs_kineto_event *event)
{
    add_op(kineto, event,
           (gs_shape_row){.kind = GS_OP_MEMSET, .destination = memory_after(event->name, "(")});
}

/* A wait names the very call that recorded its event, so that call's id serves as the event's. */
static void add_sync(gs_kineto *kineto, const gs_kineto_event *event)
{
    gs_link_row link = {event->correlation, GS_LINK_CONTEXT_SYNC, event->context, 0, 0};
    if (strstr(event->name, "Stream")) {
        link.kind = strstr(event->name, "Wait") ? GS_LINK_STREAM_WAIT : GS_LINK_STREAM_SYNC;
        link.stream = event->stream;
    } else if (strstr(event->name, "Event")) {
        link.kind = GS_LINK_EVENT_SYNC;
    }
    if (event->awaited_record > 0) {
        link.event = event->awaited_record;
        gs_link_row record = {link.event, GS_LINK_EVENT_RECORD, 0, event->awaited_stream,
                              link.event};
        gs_emit(&kineto->emitter, GS_TABLE_LINKS, &record);
    }
    gs_emit(&kineto->emitter, GS_TABLE_LINKS, &link);
}

static void add_annotation(gs_kineto *kineto, const gs_kineto_event *event)
{
    gs_span span = span_of(event);
    widen(&kineto->host, span);
    gs_range_row range = {span.start, span.end, event->tid, GS_RANGE_ANNOTATION,
                          gs_emit_string(&kineto->emitter, event->name)};
    gs_emit(&kineto->emitter, GS_TABLE_RANGES, &range);
}

static void add_operator(gs_kineto *kineto, const gs_kineto_event *event)
{
    /* Older files list these here. */
    if (gs_text_matches("ProfilerStep#* enumerate(DataLoader)*", event->name)) {
        add_annotation(kineto, event);
        return;
    }
    widen(&kineto->host, span_of(event));
    gs_scopes_add_operator(&kineto->scopes, event->tid, span_of(event), event->name);
    gs_numbered_span span = {span_of(event), event->tid, event->sequence, event->forward_thread};
    gs_gradients_add_operator(&kineto->gradients, span, event->name);
}

static void add_python(gs_kineto *kineto, const gs_kineto_event *event)
{
    const gs_frame_facts *function =
        gs_scopes_add_python(&kineto->scopes, event->tid, span_of(event), event->name);
    if (!function)
        return;
    kineto->has_python = true;
    gs_gradients_add_python(&kineto->gradients, event->tid, span_of(event), function);
}

static void add_overhead(gs_kineto *kineto, const gs_kineto_event *event)
{
    gs_span span = span_of(event);
    gs_delay_row delay = {.start_ns = span.start, .end_ns = span.end, .thread = event->tid};
    if (gs_delay_kind_named(event->name, &delay.kind))
        GS_PUSH(kineto->delays, delay);
}

static void add_session(gs_kineto *kineto, const gs_kineto_event *event)
{
    widen(&kineto->session, span_of(event));
}

/* From "thread 1262 (pt_autograd_0)". */
static void add_thread_name(gs_kineto *kineto, const gs_kineto_event *event)
{
    const char *open = strchr(event->given_name, '(');
    char name[64] = "";
    if (!open || !gs_text_starts_with(event->given_name, "thread "))
        return;
    memcpy(name, open + 1, (size_t)gs_min((int64_t)strcspn(open + 1, ")"), sizeof name - 1));
    gs_emit(&kineto->emitter, GS_TABLE_THREADS, &(gs_thread_row){event->tid, name});
}

void gs_kineto_add(gs_kineto *kineto, const gs_kineto_event *event)
{
    static const struct {
        const char *category, *old_category;
        void (*add)(gs_kineto *, const gs_kineto_event *);
    } handlers[] = {
        {"cpu_op", "Operator", add_operator},  {"python_function", NULL, add_python},
        {"cuda_runtime", "Runtime", add_call}, {"cuda_driver", NULL, add_call},
        {"kernel", "Kernel", add_kernel},      {"gpu_memcpy", "Memcpy", add_copy},
        {"gpu_memset", "Memset", add_memset},  {"user_annotation", NULL, add_annotation},
        {"cuda_sync", NULL, add_sync},         {"overhead", NULL, add_overhead},
        {"Trace", NULL, add_session},
    };
    if (strcmp(event->phase, "M") == 0 && strcmp(event->name, "thread_name") == 0)
        add_thread_name(kineto, event);
    if (strcmp(event->phase, "X") != 0)
        return;
    for (size_t i = 0; i < GS_COUNT(handlers); i++) {
        const char *old = handlers[i].old_category;
        if (strcmp(event->category, handlers[i].category) == 0 ||
            (old && strcmp(event->category, old) == 0)) {
            handlers[i].add(kineto, event);
            return;
        }
    }
}

static int by_start(const void *a, const void *b)
{
    return GS_ORDER(((const struct gs_kineto_call *)a)->span.start,
                    ((const struct gs_kineto_call *)b)->span.start);
}

/* Kineto's overheads name no thread: each goes to the latest call, if that was running. */
static void emit_delays(gs_kineto *kineto)
{
    if (kineto->delays.count)
        GS_SORT(kineto->calls, by_start);
    GS_EACH(delay, kineto->delays) {
        size_t low = 0;
        for (size_t high = kineto->calls.count; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (kineto->calls.at[middle].span.start <= delay->start_ns)
                low = middle + 1;
            else
                high = middle;
        }
        if (delay->thread <= 0 && low && kineto->calls.at[low - 1].span.end >= delay->end_ns)
            delay->thread = kineto->calls.at[low - 1].thread;
        gs_emit(&kineto->emitter, GS_TABLE_DELAYS, delay);
    }
}

static void emit_notes(gs_kineto *kineto)
{
    gs_emitter *emitter = &kineto->emitter;
    gs_emit_meta(
        emitter, "note.stacks",
        kineto->has_python ? "In a PyTorch trace, a line is the one where its function begins."
        : kineto->scopes.spans.count
            ? "This trace names operators but no Python lines: profile with with_stack=True."
            : "This trace names no operators or lines: profile with "
              "ProfilerActivity.CPU and with_stack=True.");
    if (kineto->several_processes)
        gs_emit_meta(emitter, "note.processes",
                     "This file mixes several processes, which are read as one. Give each "
                     "process's own file instead.");
    if (kineto->skipped) {
        gs_arena arena = {0};
        gs_emit_meta(emitter, "note.skipped_events",
                     gs_arena_print(&arena,
                                    "Entries of traceEvents skipped for not being events: %s.",
                                    gs_count_text(kineto->skipped).text));
        gs_arena_free(&arena);
    }
}

void gs_kineto_finish(gs_kineto *kineto)
{
    gs_emitter *emitter = &kineto->emitter;
    emit_delays(kineto);
    GS_EACH(call, kineto->calls) {
        gs_call_row row = {
            call->span.start, call->span.end, call->thread, call->name, call->correlation, 0, 0};
        row.stack = gs_scopes_stack(&kineto->scopes, emitter, &row);
        gs_emit(emitter, GS_TABLE_API_CALLS, &row);
    }
    gs_gradients_emit(&kineto->gradients, &kineto->scopes, emitter);
    gs_emit_meta(emitter, "producer", "kineto");
    gs_emit_number(emitter, "complete", 1);
    gs_emit_number(emitter, "graph_nodes", 1);
    gs_emit_number(emitter, "pid", kineto->pid);
    if (kineto->host.start < kineto->host.end) {
        /* An annotation that was never closed can end long after the session. */
        bool bounded = kineto->session.end > kineto->host.start;
        gs_emit_number(emitter, "start_ns", kineto->host.start);
        gs_emit_number(emitter, "end_ns",
                       gs_min(kineto->host.end, bounded ? kineto->session.end : INT64_MAX));
    }
    emit_notes(kineto);
}

void gs_kineto_free(gs_kineto *kineto)
{
    gs_emitter_finish(&kineto->emitter);
    gs_gradients_free(&kineto->gradients);
    gs_scopes_free(&kineto->scopes);
    free(kineto->calls.at);
    free(kineto->delays.at);
}
