#include "rules/jitter/profile.h"

#include "model/iteration.h"

#include <stdlib.h>

/* Operations are sorted by start, so one that began earlier is looked for this far back. */
#define LOOK_BACK 256

static gs_line *find_line(gs_profile *profile, gs_line_kind kind, uint64_t identity)
{
    uint64_t key = gs_hash_mix(identity, kind);
    uint32_t index = gs_map_get(&profile->typical_index, key);
    if (index == GS_NONE)
        index = (uint32_t)profile->typical_lines + gs_map_number(&profile->index, key);
    if (index == profile->lines.count) {
        gs_spent none = {.call = GS_NONE, .op = GS_NONE};
        GS_PUSH(profile->lines, (gs_line){kind, none, none});
    }
    return &profile->lines.at[index];
}

static void book(gs_line *line, gs_span span, int64_t ns, uint32_t call, uint32_t op)
{
    gs_spent *now = &line->now;
    if (!now->count || span.end - span.start > now->longest.end - now->longest.start) {
        now->longest = span;
        now->call = call;
        now->op = op;
    }
    now->count++;
    now->ns += gs_max(ns, 0);
}

static uint64_t identify_op(const gs_model *model, const gs_op *op)
{
    const gs_shape_row *shape = gs_op_shape(model->trace, op);
    uint64_t line = op->call == GS_NONE ? 0 : gs_model_site(model, op->call)->line_id;
    return gs_hash_text(line << 8 | (uint64_t)(shape->kind * 16 + shape->direction), shape->name);
}

static uint64_t identify_call(const gs_model *model, uint32_t call)
{
    return (uint64_t)gs_model_site(model, call)->line_id << 16 | model->trace->calls.at[call].api;
}

/* Books the tracer's part of a span, and returns the rest. */
static int64_t without_tracer(gs_profile *profile, uint32_t thread, gs_span span, uint32_t call)
{
    int64_t ns = gs_spans_overlap(&profile->model->tracer[thread], span);
    if (ns)
        book(find_line(profile, GS_LINE_TRACER, 0), span, ns, call, GS_NONE);
    return span.end - span.start - ns;
}

/* `call` is the one that the code leads up to, or GS_NONE. */
static void add_host_code(gs_profile *profile, gs_span span, uint32_t call)
{
    const gs_model *model = profile->model;
    if (span.end <= span.start)
        return;
    uint32_t before = call == GS_NONE ? GS_NONE : gs_threads_previous(&model->threads, call);
    uint32_t thread = call == GS_NONE ? profile->thread : model->trace->calls.at[call].thread;
    int64_t ns = without_tracer(profile, thread, span, call);
    bool spins = before != GS_NONE && model->order.waits[before].kind == GS_WAIT_SPIN;
    if (spins)
        GS_PUSH(profile->waits, span);
    uint64_t identity = call == GS_NONE ? UINT64_MAX : identify_call(model, call);
    book(find_line(profile, spins ? GS_LINE_WAIT : GS_LINE_HOST, identity), span, ns, call,
         GS_NONE);
}

static void add_call(gs_profile *profile, uint32_t index)
{
    const gs_model *model = profile->model;
    const gs_call *call = &model->trace->calls.at[index];
    const gs_wait *wait = &model->order.waits[index];
    uint64_t identity = identify_call(model, index);
    int64_t waited = wait->kind == GS_WAIT_NONE ? 0 : wait->ns;
    /* A blocking copy waits for earlier work, and then for itself. */
    if (wait->kind == GS_WAIT_HIDDEN && call->op != GS_NONE)
        waited = gs_max(waited, model->trace->ops.at[call->op].end - call->start);
    gs_span span = {call->start, gs_min(call->start + waited, call->end)};
    if (wait->kind == GS_WAIT_QUEUE_FULL) {
        book(find_line(profile, GS_LINE_QUEUE_FULL, 0), span, waited, index, GS_NONE);
    } else if (waited) {
        book(find_line(profile, GS_LINE_WAIT, identity), span, span.end - span.start, index,
             wait->op);
        GS_PUSH(profile->waits, span);
    }
    span = (gs_span){span.end, call->end};
    int64_t own = without_tracer(profile, call->thread, span, index);
    if (wait->kind != GS_WAIT_SPIN)
        book(find_line(profile, GS_LINE_CALL, identity), span, own, index, call->op);
}

static uint32_t next_call_of_loop(const gs_profile *profile, uint32_t from)
{
    const gs_trace *trace = profile->model->trace;
    for (uint32_t i = from; i < trace->calls.count && i - from < LOOK_BACK; i++) {
        if (trace->calls.at[i].thread == profile->thread)
            return i;
    }
    return GS_NONE;
}

static void add_host_side(gs_profile *profile, const gs_iteration *iteration)
{
    const gs_trace *trace = profile->model->trace;
    int64_t now = profile->span.start;
    gs_iteration_calls(&profile->calls, profile->model, profile->loop, iteration);
    GS_EACH(index, profile->calls) {
        uint32_t i = *index;
        const gs_call *call = &trace->calls.at[i];
        if (call->start >= profile->span.end)
            break;
        add_host_code(profile, (gs_span){now, call->start}, i);
        add_call(profile, i);
        now = gs_max(now, call->end);
    }
    gs_span rest = {now, profile->span.end};
    if (!gs_loop_is_paced(profile->loop)) {
        add_host_code(profile, rest, next_call_of_loop(profile, iteration->end_call));
    } else if (rest.end > rest.start) {
        book(find_line(profile, GS_LINE_WAIT, UINT64_MAX), rest, rest.end - rest.start, GS_NONE,
             GS_NONE);
        GS_PUSH(profile->waits, rest);
    }
    gs_spans_merge(&profile->waits);
}

static bool is_own(const gs_profile *profile, const gs_op *op)
{
    return op->call == GS_NONE ||
           gs_iteration_has_thread(profile->model, profile->loop, profile->iteration,
                                   profile->model->trace->calls.at[op->call].thread);
}

/* Another worker than the typical one has streams of its own. */
static bool is_usual(const gs_profile *profile, const gs_op *op)
{
    return profile->usual_stream[op->stream] || profile->thread != profile->typical_thread;
}

static void add_other_processes(gs_profile *profile)
{
    const gs_model *model = profile->model;
    for (size_t device = 0; model->foreign && device < model->trace->devices.count; device++) {
        const gs_spans *busy = &model->foreign[device];
        for (size_t i = gs_spans_find(busy, profile->span.start);
             i < busy->count && busy->at[i].start < profile->span.end; i++) {
            GS_PUSH(profile->strangers, busy->at[i]);
            GS_PUSH(profile->outsiders, busy->at[i]);
        }
    }
}

/* Strangers are other threads' operations (the outsiders) and those on an unusual stream. */
static void find_strangers(gs_profile *profile, uint32_t first, uint32_t end)
{
    const gs_trace *trace = profile->model->trace;
    int64_t longest = 0;
    for (uint32_t i = first; i < end; i++) {
        const gs_op *op = &trace->ops.at[i];
        gs_span span = {op->start, op->end};
        int64_t inside = gs_overlap(span, profile->span);
        bool own = is_own(profile, op);
        if (!inside || (own && (!profile->typical_lines || is_usual(profile, op))))
            continue;
        GS_PUSH(profile->strangers, span);
        if (!own)
            GS_PUSH(profile->outsiders, span);
        if (inside > longest) {
            longest = inside;
            profile->gpu.stranger = i;
        }
    }
    add_other_processes(profile);
    gs_spans_merge(&profile->strangers);
    gs_spans_merge(&profile->outsiders);
    GS_EACH(wait, profile->waits)
        profile->gpu.behind += gs_spans_overlap(&profile->outsiders, *wait);
}

static int64_t ready_time(const gs_profile *profile, uint32_t index)
{
    const gs_trace *trace = profile->model->trace;
    const gs_op *op = &trace->ops.at[index];
    uint32_t blocker = profile->model->order.blocker[index];
    if (op->call == GS_NONE || trace->calls.at[op->call].op != index)
        return op->start;
    const gs_call *call = &trace->calls.at[op->call];
    int64_t ready =
        profile->model->order.waits[op->call].kind == GS_WAIT_NONE ? call->end : call->start;
    if (blocker != GS_NONE && is_own(profile, &trace->ops.at[blocker]))
        ready = gs_max(ready, trace->ops.at[blocker].end);
    return gs_min(gs_max(ready, profile->span.start), op->start);
}

static void add_op(gs_profile *profile, uint32_t index)
{
    const gs_op *op = &profile->model->trace->ops.at[index];
    gs_span span = {op->start, op->end};
    gs_line *line = find_line(profile, GS_LINE_OP, identify_op(profile->model, op));
    book(line, span, op->end - op->start, op->call, index);
    profile->gpu.work += op->end - op->start;
    if (line->typical.count && !gs_spans_overlap(&profile->strangers, span)) {
        profile->gpu.alone += op->end - op->start;
        profile->gpu.alone_usual += line->typical.ns / line->typical.count;
    }
}

/* An operation counts in the iteration in which it ends: that is the one that it can hold up. */
static void add_gpu_side(gs_profile *profile)
{
    const gs_trace *trace = profile->model->trace;
    uint32_t first = gs_trace_find_op(trace, profile->span.start);
    uint32_t end = gs_trace_find_op(trace, profile->span.end);
    first -= (uint32_t)gs_min(first, LOOK_BACK);
    find_strangers(profile, first, end);
    int64_t slack = profile->model->order.tolerance;
    int64_t latest = 0;
    for (uint32_t i = first; i < end; i++) {
        const gs_op *op = &trace->ops.at[i];
        if (op->end <= profile->span.start + slack || op->end > profile->span.end + slack ||
            !is_own(profile, op))
            continue;
        add_op(profile, i);
        int64_t ready = ready_time(profile, i);
        profile->gpu.late += op->start - ready;
        if (op->start - ready >= latest) {
            latest = op->start - ready;
            profile->gpu.late_op = i;
        }
        if (!profile->typical_lines)
            profile->usual_stream[op->stream] = true;
        if (is_usual(profile, op))
            profile->gpu.displaced +=
                gs_spans_overlap(&profile->strangers, (gs_span){ready, op->end});
    }
}

static void forget_iteration(gs_profile *profile)
{
    profile->lines.count = profile->typical_lines;
    GS_EACH(line, profile->lines)
        line->now = (gs_spent){.call = GS_NONE, .op = GS_NONE};
    gs_map_free(&profile->index);
    profile->index = (gs_map){0};
    profile->gpu = (gs_contention){.late_op = GS_NONE, .stranger = GS_NONE};
    profile->waits.count = profile->strangers.count = profile->outsiders.count = 0;
}

void gs_profile_take(gs_profile *profile, const gs_iteration *iteration)
{
    forget_iteration(profile);
    profile->iteration = iteration;
    profile->thread = gs_iteration_thread(profile->model->trace, iteration);
    profile->span =
        (gs_span){iteration->start, iteration->start + gs_iteration_time(profile->loop, iteration)};
    add_host_side(profile, iteration);
    add_gpu_side(profile);
}

void gs_profile_start(gs_profile *profile, const gs_model *model, const gs_loop *loop,
                      const gs_iteration *typical)
{
    *profile = (gs_profile){.model = model,
                            .loop = loop,
                            .usual_stream = gs_alloc(model->trace->streams.count, sizeof(bool))};
    if (!typical)
        return;
    gs_profile_take(profile, typical);
    GS_EACH(line, profile->lines)
        line->typical = line->now;
    profile->typical_span = profile->span;
    profile->typical_thread = profile->thread;
    profile->typical_gpu = profile->gpu;
    profile->typical_lines = profile->lines.count;
    profile->typical_index = profile->index;
    profile->index = (gs_map){0};
}

void gs_profile_free(gs_profile *profile)
{
    free(profile->lines.at);
    free(profile->calls.at);
    free(profile->usual_stream);
    free(profile->waits.at);
    free(profile->strangers.at);
    free(profile->outsiders.at);
    gs_map_free(&profile->typical_index);
    gs_map_free(&profile->index);
}
