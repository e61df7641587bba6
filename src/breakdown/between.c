#include "breakdown/between.h"

#include "breakdown/host_time.h"
#include "model/place.h"
#include "util/tally.h"

/* The first sample of the thread after `time`, or their count. */
static size_t sample_after(const gs_thread *thread, int64_t time)
{
    size_t low = 0;
    for (size_t high = thread->samples.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (thread->samples.at[middle].time_ns <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A sample stands for the time since the one before it, and a gap's last for the rest too. Gives
 * GS_NONE in a gap that has none. */
static uint32_t sampled_stack(const gs_thread *thread, gs_span gap, int64_t time, int64_t *until)
{
    size_t next = sample_after(thread, time);
    const gs_host_sample_row *samples = thread->samples.at;
    if (next < thread->samples.count && samples[next].time_ns < gap.end) {
        int64_t stack = samples[next].stack;
        size_t end = next + 1;
        while (end < thread->samples.count && samples[end].time_ns < gap.end &&
               samples[end].stack == stack)
            end++;
        if (end < thread->samples.count && samples[end].time_ns < gap.end)
            *until = gs_min(*until, samples[end - 1].time_ns);
        return (uint32_t)stack;
    }
    return next && samples[next - 1].time_ns > gap.start ? (uint32_t)samples[next - 1].stack
                                                         : GS_NONE;
}

/* Gaps are alike if they lie between the same stacks, and their lengths have the same power of two.
 * `larger` moves that power. */
static uint64_t kind_of_gap(const gs_trace *trace, const gs_host_code *code, int larger)
{
    int power = __builtin_clzll((uint64_t)(code->span.end - code->span.start) | 1) - larger;
    return gs_hash_mix(gs_hash_mix((uint64_t)power, trace->calls.at[code->before].stack),
                       trace->calls.at[code->after].stack);
}

static void weigh_samples(gs_between *between, gs_tally *weights, const gs_trace *trace,
                          const gs_host_code *code)
{
    uint64_t kind = kind_of_gap(trace, code, 0);
    for (int64_t time = code->span.start, until; time < code->span.end; time = until) {
        until = code->span.end;
        uint32_t stack = sampled_stack(&trace->threads.at[code->thread], code->span, time, &until);
        if (stack == GS_NONE)
            return;
        int64_t weight =
            gs_tally_add(weights, gs_hash_mix(kind, stack), stack, until - time)->total;
        uint32_t usual = gs_map_get(&between->usual, kind);
        if (weight > gs_tally_total(weights, gs_hash_mix(kind, usual)))
            gs_map_set(&between->usual, kind, stack);
    }
}

gs_between gs_between_find(const gs_viewer *viewer)
{
    const gs_trace *trace = viewer->model->trace;
    gs_between between = {0};
    gs_tally weights = {0};
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        if (!trace->threads.at[trace->calls.at[call].thread].samples.count)
            continue;
        gs_host_code code = gs_host_code_before(viewer, call);
        if (code.before != GS_NONE && code.span.start < gs_viewer_dispatch_start(viewer, call))
            weigh_samples(&between, &weights, trace, &code);
    }
    gs_tally_free(&weights);
    return between;
}

void gs_between_free(gs_between *between)
{
    gs_map_free(&between->usual);
    gs_map_free(&between->rows);
}

/* The recorder samples only so many gaps a second. The others are taken to be like those. */
static uint32_t usual_stack(const gs_between *between, const gs_trace *trace,
                            const gs_host_code *code)
{
    static const int nearest[] = {0, 1, -1};
    uint32_t stack = GS_NONE;
    if (between->usual.count && code->before != GS_NONE && code->after != GS_NONE)
        for (size_t i = 0; i < GS_COUNT(nearest) && stack == GS_NONE; i++)
            stack = gs_map_get(&between->usual, kind_of_gap(trace, code, nearest[i]));
    return stack;
}

static const char *landmark(gs_arena *arena, const gs_row_label *label)
{
    if (label->kind == GS_ROW_FUNCTION || label->kind == GS_ROW_LINE ||
        !gs_place_has_line(&label->place))
        return label->name;
    return gs_arena_copy(arena, gs_place_text(&label->place).text);
}

static uint32_t row_between(gs_viewer *viewer, uint32_t before, uint32_t after, bool in_backward)
{
    const gs_breakdown_row *rows = viewer->rows->list.at;
    while (rows[before].parent != rows[after].parent) {
        uint32_t *deeper = rows[before].depth > rows[after].depth ? &before : &after;
        *deeper = rows[*deeper].parent;
    }
    if (in_backward)
        return gs_rows_named(viewer->rows, rows[after].parent, GS_ROW_HOST_CODE,
                             "host code between steps");
    gs_arena *arena = &viewer->scratch;
    const char *from = landmark(arena, &rows[before].label);
    const char *to = landmark(arena, &rows[after].label);
    const char *name = strcmp(from, to) == 0
                           ? gs_arena_print(arena, "host code around %s", to)
                           : gs_arena_print(arena, "host code between %s and %s", from, to);
    return gs_rows_named(viewer->rows, rows[after].parent, GS_ROW_HOST_CODE, name);
}

uint32_t gs_between_row(gs_between *between, gs_viewer *viewer, gs_row_finder *find,
                        const gs_host_code *code, int64_t time, int64_t *until)
{
    const gs_trace *trace = viewer->model->trace;
    uint32_t row = gs_viewer_dispatch_row(viewer, code, time, until);
    if (row != GS_NONE)
        return row;
    uint32_t stack = sampled_stack(&trace->threads.at[code->thread], code->span, time, until);
    if (stack == GS_NONE)
        stack = usual_stack(between, trace, code);
    if (gs_place_known(&gs_viewer_site(viewer, stack)->place))
        return gs_origin_row(viewer, gs_origin_of_sample(stack), find);

    if (code->before == GS_NONE || code->after == GS_NONE)
        return GS_NONE;
    uint32_t before = gs_viewer_call_row(viewer, code->before);
    uint32_t after = gs_viewer_call_row(viewer, code->after);
    uint64_t key = (uint64_t)before << 32 | after;
    row = gs_map_get(&between->rows, key);
    if (row == GS_NONE) {
        row = row_between(viewer, before, after,
                          gs_model_backward(viewer->model, code->before).thread != GS_NONE &&
                              gs_model_backward(viewer->model, code->after).thread != GS_NONE);
        gs_map_set(&between->rows, key, row);
    }
    return row;
}
