/* Sorts calls and operations, sets aside those whose times cannot be true, and moves the rest to
 * an axis that begins at 0. */
#include "trace/builder/staging.h"

#include <stdlib.h>
#include <string.h>

#define DAY (86400 * GS_SECOND)
/* Beyond this, differences of a file's times could overflow. */
#define FARTHEST (INT64_MAX / 2 - GS_TIME_LIMIT)

#define RETURN_IF_UNEQUAL(left, right)                                                             \
    if ((left) != (right))                                                                         \
    return GS_ORDER(left, right)

/* Outer calls come first. A call with no length encloses nothing and lies in nothing that starts
 * with it: files with whole microseconds have many. Of twins, "cuda..." precedes "cu...". */
static int call_order(const void *a, const void *b)
{
    const gs_call *left = a;
    const gs_call *right = b;
    RETURN_IF_UNEQUAL(left->start, right->start);
    RETURN_IF_UNEQUAL(left->end > left->start, right->end > right->start);
    RETURN_IF_UNEQUAL(right->end, left->end);
    RETURN_IF_UNEQUAL(left->thread, right->thread);
    RETURN_IF_UNEQUAL(left->op, right->op);
    RETURN_IF_UNEQUAL(right->api, left->api);
    RETURN_IF_UNEQUAL(left->stack, right->stack);
    return GS_ORDER(left->result, right->result);
}

static int op_order(const void *a, const void *b)
{
    const gs_op *left = a;
    const gs_op *right = b;
    RETURN_IF_UNEQUAL(left->start, right->start);
    RETURN_IF_UNEQUAL(left->end, right->end);
    RETURN_IF_UNEQUAL(left->stream, right->stream);
    RETURN_IF_UNEQUAL(left->call, right->call);
    RETURN_IF_UNEQUAL(left->shape, right->shape);
    RETURN_IF_UNEQUAL(left->bytes, right->bytes);
    RETURN_IF_UNEQUAL(left->next, right->next);
    return GS_ORDER(left->channel, right->channel);
}

static bool is_set(int64_t start, int64_t end)
{
    return (start || end) && start >= -FARTHEST && start <= FARTHEST;
}

/* The starts of up to a few hundred calls and as many operations, evenly spread. */
static gs_values sample_starts(const gs_trace *trace)
{
    gs_values starts = {0};
    for (size_t i = 0; i < trace->calls.count; i += trace->calls.count / 256 + 1)
        if (is_set(trace->calls.at[i].start, trace->calls.at[i].end))
            GS_PUSH(starts, trace->calls.at[i].start);
    for (size_t i = 0; i < trace->ops.count; i += trace->ops.count / 256 + 1)
        if (is_set(trace->ops.at[i].start, trace->ops.at[i].end))
            GS_PUSH(starts, trace->ops.at[i].start);
    return starts;
}

/* The span that the recorder stated. Other producers only derive theirs from the rows. */
static gs_span stated_span(const gs_trace *trace, gs_span fallback)
{
    const char *producer = gs_trace_meta(trace, "producer");
    if (!producer || strcmp(producer, "gapscope") != 0)
        return fallback;
    return (gs_span){gs_trace_meta_number(trace, "start_ns", fallback.start),
                     gs_trace_meta_number(trace, "end_ns", fallback.end)};
}

/* A time is believed if it lies near the bulk of the records, or inside the stated span. One wild
 * timestamp would otherwise read as weeks of idle GPU. */
static gs_span find_plausible(const gs_trace *trace)
{
    gs_values starts = sample_starts(trace);
    int64_t stated_start = gs_trace_meta_number(trace, "start_ns", 0);
    int64_t middle = gs_values_quantile(&starts, 0.5, gs_clamp(stated_start, -FARTHEST, FARTHEST));
    gs_span widest = {middle - GS_TIME_LIMIT / 2, middle + GS_TIME_LIMIT / 2};
    gs_span bulk = {gs_max(gs_values_quantile(&starts, 0.26, middle), widest.start),
                    gs_min(gs_values_quantile(&starts, 0.74, middle), widest.end)};
    free(starts.at);

    int64_t margin = gs_max(DAY, 4 * (bulk.end - bulk.start));
    gs_span span = {bulk.start - margin, bulk.end + margin};
    gs_span stated = stated_span(trace, span);
    if (stated.start >= widest.start && stated.end <= widest.end)
        span = (gs_span){gs_min(span.start, stated.start), gs_max(span.end, stated.end)};
    return (gs_span){gs_max(span.start, widest.start), gs_min(span.end, widest.end)};
}

bool gs_builder_is_plausible(const gs_builder *builder, int64_t start, int64_t end)
{
    return builder->plausible.start <= start && start <= end && end <= builder->plausible.end;
}

int64_t gs_builder_time(const gs_builder *builder, int64_t time)
{
    const gs_trace *trace = builder->trace;
    return gs_clamp(time, trace->origin, trace->origin + trace->length) - trace->origin;
}

static void widen(gs_span *span, int64_t start, int64_t end)
{
    *span = gs_span_hull(*span, (gs_span){start, end});
}

static void keep_timed_calls(gs_builder *builder, gs_span *covered)
{
    gs_trace *trace = builder->trace;
    size_t kept = 0;
    GS_EACH(call, trace->calls) {
        bool reversed = call->end < call->start;
        if (reversed)
            call->end = call->start;
        if (!is_set(call->start, call->end) ||
            !gs_builder_is_plausible(builder, call->start, call->end)) {
            builder->flaws[GS_FLAW_CALL_TIME]++;
            continue;
        }
        builder->flaws[GS_FLAW_CALL_ORDER] += reversed;
        widen(covered, call->start, call->end);
        trace->calls.at[kept++] = *call;
    }
    trace->calls.count = kept;
    if (builder->flaws[GS_FLAW_CALL_ORDER])
        GS_SORT(trace->calls, call_order);
}

static void keep_timed_ops(gs_builder *builder, gs_span *covered)
{
    gs_trace *trace = builder->trace;
    size_t kept = 0;
    GS_EACH(op, trace->ops) {
        if (is_set(op->start, op->end) && gs_builder_is_plausible(builder, op->start, op->end)) {
            widen(covered, op->start, op->end);
            trace->ops.at[kept++] = *op;
        } else {
            GS_PUSH(trace->untimed, (gs_untimed){op->call, op->shape});
        }
    }
    trace->ops.count = kept;
    builder->flaws[GS_FLAW_OP_TIME] = (int64_t)trace->untimed.count;
}

/* Ranges say what the trace covers only where its producer does not. */
static void cover_the_rest(gs_builder *builder, gs_span *covered)
{
    int64_t start = gs_trace_meta_number(builder->trace, "start_ns", INT64_MIN);
    int64_t end = gs_trace_meta_number(builder->trace, "end_ns", INT64_MIN);
    bool has_start = gs_builder_is_plausible(builder, start, start);
    bool has_end = gs_builder_is_plausible(builder, end, end);
    if (has_start)
        widen(covered, start, start);
    if (has_end)
        widen(covered, end, end);
    GS_EACH_ROW(gs_range_row, range, builder, GS_TABLE_RANGES)
        if (gs_builder_is_plausible(builder, range->start_ns, range->end_ns))
            widen(covered, has_start ? start : range->start_ns, has_end ? end : range->end_ns);
}

void gs_build_times(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    GS_SORT(trace->calls, call_order);
    GS_SORT(trace->ops, op_order);
    builder->plausible = find_plausible(trace);

    gs_span covered = {INT64_MAX, INT64_MIN};
    keep_timed_calls(builder, &covered);
    keep_timed_ops(builder, &covered);
    cover_the_rest(builder, &covered);
    if (covered.start <= covered.end) {
        trace->origin = covered.start;
        trace->length = covered.end - covered.start;
    }
    GS_EACH(call, trace->calls) {
        call->start -= trace->origin;
        call->end -= trace->origin;
    }
    GS_EACH(op, trace->ops) {
        op->start -= trace->origin;
        op->end -= trace->origin;
    }
}
