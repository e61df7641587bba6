/* Folds nested calls, and joins operations to the calls that issued them. */
#include "trace/builder/staging.h"

#include <stdlib.h>

/* How far the GPU's clock may put an operation before its launch: where an earlier call has the
 * same id, and where none has. */
#define USUAL_SKEW (50 * GS_US)
#define LARGEST_SKEW GS_SECOND

static int by_value(const void *a, const void *b)
{
    return GS_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Returns true if `call` is part of `outer`, the thread's latest. */
static bool fold(gs_call *outer, const gs_call *call)
{
    bool twin = call->op && call->op == outer->op;
    bool doubled = twin && call->start == outer->start;
    if (call->start >= outer->end && !doubled)
        return false;
    if (call->end > outer->end && !twin) {
        outer->end = call->start; /* rounding made neighbours overlap */
        return false;
    }
    outer->end = gs_max(outer->end, call->end);
    if (outer->stack == GS_NONE)
        outer->stack = call->stack;
    if (twin && !outer->result)
        outer->result = call->result;
    return true;
}

static void fold_calls(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    uint32_t *latest = gs_alloc(trace->threads.count, sizeof *latest); /* an index plus one */
    uint32_t kept = 0;
    GS_EACH(call, trace->calls) {
        uint32_t *outer = &latest[call->thread];
        bool folded = *outer && fold(&trace->calls.at[*outer - 1], call);
        if (!folded) {
            trace->calls.at[kept++] = *call;
            *outer = kept;
        }
        if (call->op && (!folded || call->op != trace->calls.at[*outer - 1].op))
            GS_PUSH(builder->correlations, (uint64_t)call->op << 32 | (*outer - 1));
    }
    trace->calls.count = kept;
    free(latest);
    GS_SORT(builder->correlations, by_value);
    GS_EACH(call, trace->calls)
        call->op = GS_NONE;
}

/* The first entry that is not below `key`. Successive searches land close together, so this one
 * widens from `near` and touches little memory. */
static int64_t find_entry(const gs_builder *builder, uint64_t key, int64_t near)
{
    const uint64_t *entries = builder->correlations.at;
    int64_t count = (int64_t)builder->correlations.count;
    int64_t low = near;
    int64_t high = near;
    for (int64_t step = 1; low > 0 && entries[low - 1] >= key; step *= 2) {
        high = low - 1;
        low = gs_max(low - step, 0);
    }
    for (int64_t step = 1; high < count && entries[high] < key; step *= 2) {
        low = high + 1;
        high = gs_min(high + step, count);
    }
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (entries[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

gs_span gs_builder_find_calls(const gs_builder *builder, uint32_t correlation, int64_t near)
{
    uint64_t key = (uint64_t)correlation << 32;
    int64_t first = correlation ? find_entry(builder, key, near) : near;
    return (gs_span){first, correlation ? find_entry(builder, key | GS_NONE, first) : first};
}

static const gs_call *call_at(const gs_builder *builder, int64_t entry)
{
    return &builder->trace->calls.at[(uint32_t)builder->correlations.at[entry]];
}

uint32_t gs_builder_find_issuer(const gs_builder *builder, gs_span calls, int64_t time)
{
    int64_t later = calls.start;
    for (int64_t high = calls.end; later < high;) {
        int64_t middle = later + (high - later) / 2;
        if (call_at(builder, middle)->start <= time)
            later = middle + 1;
        else
            high = middle;
    }
    bool has_earlier = later > calls.start;
    if (later < calls.end) {
        int64_t allowed = has_earlier
                              ? gs_min(USUAL_SKEW, (time - call_at(builder, later - 1)->end) / 16)
                              : LARGEST_SKEW;
        if (call_at(builder, later)->start - time <= allowed)
            return (uint32_t)builder->correlations.at[later];
    }
    return has_earlier ? (uint32_t)builder->correlations.at[later - 1] : GS_NONE;
}

static int by_call(const void *a, const void *b)
{
    const gs_untimed *left = a;
    const gs_untimed *right = b;
    return left->call != right->call ? GS_ORDER(left->call, right->call)
                                     : GS_ORDER(left->shape, right->shape);
}

/* With no time to go by, an id that repeats names no call. */
static void join_untimed(gs_builder *builder)
{
    GS_EACH(op, builder->trace->untimed) {
        gs_span calls = gs_builder_find_calls(builder, op->call, 0);
        op->call = calls.end - calls.start == 1 ? (uint32_t)builder->correlations.at[calls.start]
                                                : GS_NONE;
    }
    GS_SORT(builder->trace->untimed, by_call);
}

static void take_node_stack(gs_trace *trace, size_t index)
{
    gs_op *op = &trace->ops.at[index];
    if (op->next == GS_NONE)
        return;
    if (!trace->node_stacks)
        trace->node_stacks = gs_alloc_indexes(trace->ops.count);
    trace->node_stacks[index] = op->next;
    op->next = GS_NONE;
}

void gs_build_joins(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    fold_calls(builder);
    gs_span calls = {0};
    for (size_t i = trace->ops.count; i-- > 0;) {
        gs_op *op = &trace->ops.at[i];
        take_node_stack(trace, i);
        calls = gs_builder_find_calls(builder, op->call, calls.start);
        op->call = gs_builder_find_issuer(builder, calls, op->start);
        if (op->call != GS_NONE) {
            op->next = trace->calls.at[op->call].op;
            trace->calls.at[op->call].op = (uint32_t)i;
        }
    }
    join_untimed(builder);
}
