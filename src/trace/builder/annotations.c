/* All that lies beside calls and operations on the time axis. The staged rows are sorted by their
 * columns, which begin with the time. */
#include "trace/api.h"
#include "trace/builder/staging.h"

#include <string.h>

/* Clips a span of the file to the trace. Returns false where nothing of it is left. */
static bool place(gs_builder *builder, int64_t *start, int64_t *end)
{
    const gs_trace *trace = builder->trace;
    if (!gs_builder_is_plausible(builder, *start, *end)) {
        builder->flaws[GS_FLAW_OTHER_TIME]++;
        return false;
    }
    if (*end < trace->origin || *start > trace->origin + trace->length)
        return false;
    *start = gs_builder_time(builder, *start);
    *end = gs_builder_time(builder, *end);
    return true;
}

/* A reading just outside the trace still says what held at its edge. */
static bool place_reading(gs_builder *builder, int64_t *time)
{
    bool plausible = gs_builder_is_plausible(builder, *time, *time);
    builder->flaws[GS_FLAW_OTHER_TIME] += !plausible;
    *time = gs_builder_time(builder, *time);
    return plausible;
}

static int64_t bound(int64_t counter)
{
    return gs_clamp(counter, -1, GS_TIME_LIMIT);
}

static int outer_first(const void *a, const void *b)
{
    const gs_range *left = a;
    const gs_range *right = b;
    if (left->start != right->start)
        return GS_ORDER(left->start, right->start);
    if (left->end != right->end)
        return GS_ORDER(right->end, left->end);
    if (left->thread != right->thread)
        return GS_ORDER(left->thread, right->thread);
    return left->kind != right->kind ? GS_ORDER(left->kind, right->kind)
                                     : strcmp(left->name, right->name);
}

static void build_ranges(gs_builder *builder)
{
    GS_EACH_ROW(gs_range_row, row, builder, GS_TABLE_RANGES) {
        gs_range range = {
            .start = row->start_ns,
            .end = row->end_ns,
            .thread = gs_map_get(&builder->thread_indexes, (uint64_t)row->thread),
            .kind = (gs_range_kind)row->kind,
            .name = gs_builder_string(builder, row->name),
        };
        if (place(builder, &range.start, &range.end))
            GS_PUSH(builder->trace->ranges, range);
    }
    GS_SORT(builder->trace->ranges, outer_first);
}

static uint32_t calling_thread(const gs_builder *builder, int64_t id)
{
    if (gs_map_get(&builder->threads.numbers, (uint64_t)id) == GS_NONE)
        return GS_NONE;
    return gs_map_get(&builder->thread_indexes, (uint64_t)id);
}

static void build_delays(gs_builder *builder)
{
    GS_EACH_ROW(gs_delay_row, row, builder, GS_TABLE_DELAYS) {
        gs_delay delay = {row->start_ns, row->end_ns, calling_thread(builder, row->thread),
                          (gs_delay_kind)row->kind};
        if (place(builder, &delay.start, &delay.end))
            GS_PUSH(builder->trace->delays, delay);
    }
}

/* Where records may begin to be missing: at the first launch whose work never showed, or earlier
 * where the recorder says so. */
static int64_t find_cut(const gs_builder *builder)
{
    const gs_trace *trace = builder->trace;
    int64_t last_op_end = 0;
    GS_EACH(op, trace->ops)
        last_op_end = gs_max(last_op_end, op->end);
    int64_t cut = last_op_end;
    if (trace->calls.count)
        cut = gs_max(cut, trace->calls.at[trace->calls.count - 1].end);
    if (gs_trace_meta_number(trace, "light", 0))
        return cut;
    for (size_t i = trace->calls.count; i-- > 0 && trace->calls.at[i].op == GS_NONE;) {
        const gs_call *call = &trace->calls.at[i];
        if (!call->result && gs_api_issues_work(gs_call_api(trace, call)))
            cut = gs_max(call->start, last_op_end);
    }
    int64_t settled = gs_trace_meta_number(trace, "settled_ns", INT64_MAX);
    return gs_min(cut, gs_builder_time(builder, settled));
}

static bool is_launched(const gs_shape_row *shape)
{
    return shape->kind == GS_OP_KERNEL || shape->kind == GS_OP_GRAPH;
}

/* Launches with no kernel in the whole trace mean that kernels were not traced, or were removed. */
static void mark_untraced_kernels(gs_trace *trace)
{
    if (trace->holes.count || gs_trace_meta_number(trace, "light", 0))
        return;
    GS_EACH(shape, trace->shapes)
        if (is_launched(shape))
            return;
    gs_hole_row hole = {trace->length, trace->length, GS_HOLE_DROPPED, 0};
    GS_EACH(call, trace->calls) {
        if (!call->result && gs_call_api(trace, call)->class == GS_API_LAUNCH) {
            hole.start_ns = gs_min(hole.start_ns, call->start);
            hole.lost++;
        }
    }
    if (hole.lost)
        GS_PUSH(trace->holes, hole);
}

static int hole_order(const void *a, const void *b)
{
    return gs_rows_compare(GS_TABLE_HOLES, a, b, 0);
}

/* A hole is kept wherever it lies, for its count of lost records. */
static void build_holes(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    bool end_is_marked = gs_trace_meta_number(trace, "complete", 0) == 1;
    GS_EACH_ROW(gs_hole_row, row, builder, GS_TABLE_HOLES) {
        gs_hole_row hole = {gs_builder_time(builder, row->start_ns),
                            gs_builder_time(builder, gs_max(row->start_ns, row->end_ns)),
                            row->reason, gs_clamp(row->lost, 0, UINT32_MAX)};
        end_is_marked |= hole.reason == GS_HOLE_CUT_SHORT && hole.end_ns == trace->length;
        GS_PUSH(trace->holes, hole);
    }
    if (!end_is_marked)
        GS_PUSH(trace->holes,
                (gs_hole_row){find_cut(builder), trace->length, GS_HOLE_CUT_SHORT, 0});
    mark_untraced_kernels(trace);
    GS_SORT(trace->holes, hole_order);
}

static void build_device_records(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    GS_EACH_ROW(gs_migration_row, row, builder, GS_TABLE_MIGRATIONS) {
        uint32_t device = gs_map_get(&builder->device_indexes, (uint64_t)row->device);
        row->device = device == GS_NONE ? 0 : device; /* a CPU fault names no device */
        row->bytes = gs_bytes_in_range(row->bytes);
        row->prefetch = row->prefetch != 0;
        if (trace->devices.count && place(builder, &row->start_ns, &row->end_ns))
            GS_PUSH(trace->migrations, *row);
    }
    GS_EACH_ROW(gs_gpu_clock_row, row, builder, GS_TABLE_GPU_CLOCKS) {
        row->device = gs_map_get(&builder->device_indexes, (uint64_t)row->device);
        row->sm_mhz = gs_clamp(row->sm_mhz, 0, INT32_MAX);
        row->memory_mhz = gs_clamp(row->memory_mhz, 0, INT32_MAX);
        if (row->device != GS_NONE && place_reading(builder, &row->time_ns))
            GS_PUSH(trace->clocks, *row);
    }
}

static void bound_state(gs_thread_state_row *row)
{
    int64_t *counters[] = {
        &row->cpu_ns,       &row->system_ns,          &row->run_queue_ns,
        &row->minor_faults, &row->voluntary_switches, &row->involuntary_switches,
        &row->major_faults,
    };
    for (size_t i = 0; i < GS_COUNT(counters); i++)
        *counters[i] = bound(*counters[i]);
}

/* These can be a third of a trace's memory, so one thread keeps the staged list itself: that of the
 * middle row, which most likely has most. */
static void build_thread_states(gs_builder *builder)
{
    gs_thread *threads = builder->trace->threads.at;
    gs_thread_state_row *rows = (void *)builder->rows[GS_TABLE_THREAD_STATES].at;
    size_t count = builder->rows[GS_TABLE_THREAD_STATES].count;
    uint32_t heir =
        count ? gs_map_get(&builder->thread_indexes, (uint64_t)rows[count / 2].thread) : GS_NONE;
    if (heir != GS_NONE) {
        threads[heir].states.at = rows;
        threads[heir].states.capacity = count;
        builder->rows[GS_TABLE_THREAD_STATES].at = NULL;
    }
    for (size_t i = 0; i < count; i++) {
        gs_thread_state_row row = rows[i];
        uint32_t thread = gs_map_get(&builder->thread_indexes, (uint64_t)row.thread);
        bound_state(&row);
        row.thread = thread;
        if (thread != GS_NONE && place_reading(builder, &row.time_ns))
            GS_PUSH(threads[thread].states, row);
    }
}

static void add_sample(gs_builder *builder, gs_host_sample_row row)
{
    uint32_t thread = gs_map_get(&builder->thread_indexes, (uint64_t)row.thread);
    int64_t end = row.time_ns;
    row.thread = thread;
    row.stack = gs_map_get(&builder->frame_indexes, (uint64_t)row.stack);
    if (thread != GS_NONE && row.stack != GS_NONE && place(builder, &row.time_ns, &end))
        GS_PUSH(builder->trace->threads.at[thread].samples, row);
}

static int sample_order(const void *a, const void *b)
{
    return gs_rows_compare(GS_TABLE_HOST_SAMPLES, a, b, 0);
}

static void build_host_records(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    GS_EACH_ROW(gs_host_sample_row, row, builder, GS_TABLE_HOST_SAMPLES)
        add_sample(builder, *row);
    GS_EACH_ROW(gs_gap_sample_row, row, builder, GS_TABLE_GAP_SAMPLES)
        add_sample(builder, (gs_host_sample_row){row->time_ns, row->thread, row->stack});
    GS_EACH_ROW(gs_collection_row, row, builder, GS_TABLE_COLLECTIONS) {
        uint32_t thread = gs_map_get(&builder->thread_indexes, (uint64_t)row->thread);
        if (thread != GS_NONE && place(builder, &row->start_ns, &row->end_ns))
            GS_PUSH(trace->threads.at[thread].collections, (gs_span){row->start_ns, row->end_ns});
    }
    GS_EACH(thread, trace->threads) {
        GS_SORT(thread->samples, sample_order);
        gs_spans_merge(&thread->collections);
    }
    GS_EACH_ROW(gs_throttle_row, row, builder, GS_TABLE_THROTTLES) {
        row->periods = bound(row->periods);
        row->throttled_ns = bound(row->throttled_ns);
        if (place_reading(builder, &row->time_ns))
            GS_PUSH(trace->throttles, *row);
    }
}

static int outer_span_first(const void *a, const void *b)
{
    const gs_backward_span_row *left = a;
    const gs_backward_span_row *right = b;
    if (left->start_ns == right->start_ns && left->end_ns != right->end_ns)
        return GS_ORDER(right->end_ns, left->end_ns);
    return gs_rows_compare(GS_TABLE_BACKWARD_SPANS, a, b, 0);
}

static void build_backward_spans(gs_builder *builder)
{
    GS_EACH_ROW(gs_backward_span_row, row, builder, GS_TABLE_BACKWARD_SPANS) {
        row->thread = gs_map_get(&builder->thread_indexes, (uint64_t)row->thread);
        row->stack = gs_map_get(&builder->frame_indexes, (uint64_t)row->stack);
        if (row->thread != GS_NONE && row->stack != GS_NONE &&
            place(builder, &row->start_ns, &row->end_ns))
            GS_PUSH(builder->trace->backward_spans, *row);
    }
    GS_SORT(builder->trace->backward_spans, outer_span_first);
}

void gs_build_annotations(gs_builder *builder)
{
    build_ranges(builder);
    build_delays(builder);
    build_holes(builder);
    build_device_records(builder);
    build_thread_states(builder);
    build_host_records(builder);
    build_backward_spans(builder);
}
