#include "trace/builder/staging.h"
#include "trace/limits.h"
#include "util/units.h"

#include <stdlib.h>
#include <string.h>

enum {
    RESULT_UNKNOWN = 999, /* cudaErrorUnknown */
    CHANNELS = 255,
};

static const struct {
    const char *key, *text;
} flaw_notes[GS_FLAW_COUNT] = {
    [GS_FLAW_TEXT] = {"invalid_text", "Names with invalid UTF-8, shown with '?'"},
    [GS_FLAW_LONG_TEXT] = {"long_text", "Very long names that were shortened"},
    [GS_FLAW_KIND] = {"unknown_kinds", "Records of a kind that this version does not know"},
    [GS_FLAW_CALL_TIME] = {"untimed_calls", "CUDA calls skipped for zero or impossible times"},
    [GS_FLAW_CALL_ORDER] = {"reversed_calls",
                            "CUDA calls that end before they start, taken to have no length"},
    [GS_FLAW_OP_TIME] = {"untimed_operations",
                         "GPU operations with zero, reversed or impossible times, counted but "
                         "skipped in all timings"},
    [GS_FLAW_OTHER_TIME] = {"untimed_records",
                            "Ranges and other records skipped for reversed or impossible times"},
    [GS_FLAW_REFERENCE] = {"dangling_ids", "Names, kernels or stacks that the trace refers to but "
                                           "does not hold"},
    [GS_FLAW_STACK] = {"cut_stacks", "Call stacks cut short because they loop or are too deep"},
    [GS_FLAW_AMBIGUOUS] = {"repeated_ids", "Stream, event and memory records skipped because their "
                                           "correlation ids repeat"},
};

static uint32_t number_stream(gs_builder *builder, gs_stream_name name)
{
    if (!gs_id_is_valid(name.context))
        name.context = 0;
    uint64_t key = gs_hash_bytes(0, &name, sizeof name);
    uint32_t number = gs_map_number(&builder->stream_numbers, key);
    if (number == builder->streams.count) {
        GS_PUSH(builder->streams, name);
        if (name.device >= 0)
            gs_id_set_number(&builder->devices, name.device);
    }
    return number;
}

static void add_call(gs_builder *builder, const gs_call_row *row)
{
    gs_call call = {
        .start = row->start_ns,
        .end = row->end_ns,
        .stack = gs_id_set_number(&builder->stacks, row->stack),
        .op = gs_correlation_key(row->correlation),
        .detail = GS_NONE,
        .thread = gs_id_set_number(&builder->threads, row->thread),
        .api = (uint16_t)gs_id_set_number(&builder->names, row->name),
        .result = (uint64_t)row->result <= UINT16_MAX ? (uint16_t)row->result : RESULT_UNKNOWN,
    };
    GS_PUSH(builder->trace->calls, call);
}

static void add_op(gs_builder *builder, const gs_op_row *row)
{
    int64_t device = gs_id_is_valid(row->device) ? row->device : GS_DEVICE_MISSING;
    gs_stream_name stream = {device, row->context, row->stream};
    gs_op op = {
        .start = row->start_ns,
        .end = row->end_ns,
        .bytes = gs_bytes_in_range(row->bytes),
        .call = gs_correlation_key(row->correlation),
        .next = row->node ? gs_id_set_number(&builder->nodes, row->node) : GS_NONE,
        .shape = gs_id_set_number(&builder->shapes, row->shape),
        .stream = number_stream(builder, stream),
        .channel = row->channel > 0 ? 1 + (row->channel - 1) % CHANNELS : 0,
    };
    GS_PUSH(builder->trace->ops, op);
}

static void add_link(gs_builder *builder, const gs_link_row *row)
{
    if (row->kind < 0 || row->kind > GS_LINK_CONTEXT_SYNC) {
        builder->flaws[GS_FLAW_KIND] += row->kind < 0 || row->kind > GS_LINK_HOST_FUNCTION;
        return;
    }
    bool names_stream = row->kind != GS_LINK_EVENT_SYNC && row->kind != GS_LINK_CONTEXT_SYNC;
    gs_stream_name stream = {GS_DEVICE_OF_LINK, row->context, names_stream ? row->stream : 0};
    gs_staged_link link = {
        .event = row->event,
        .correlation = gs_correlation_key(row->correlation),
        .stream = number_stream(builder, stream),
        .kind = (uint32_t)row->kind,
    };
    GS_PUSH(builder->links, link);
}

static int check_limits(gs_builder *builder, gs_table table)
{
    const struct {
        size_t count, limit;
        const char *what;
    } limits[] = {
        {builder->trace->calls.count, GS_MAX_ROWS, "CUDA calls"},
        {builder->trace->ops.count, GS_MAX_ROWS, "GPU operations"},
        {builder->rows[table].count, GS_MAX_ROWS, "rows in one table"},
        {builder->devices.ids.count, GS_MAX_DEVICES, "devices"},
        {builder->streams.count, GS_MAX_STREAMS, "streams"},
        {builder->threads.ids.count, GS_MAX_THREADS, "threads"},
        {builder->names.ids.count, GS_MAX_APIS, "names of CUDA functions"},
    };
#pragma GCC unroll 8
    for (size_t i = 0; i < GS_COUNT(limits); i++)
        if (limits[i].count > limits[i].limit)
            return gs_fail(&builder->error, GS_BAD_TRACE,
                           "the trace has more than %s %s, which is the limit. If it is not "
                           "damaged, record a shorter run.",
                           gs_count_text((int64_t)limits[i].limit).text, limits[i].what);
    return 0;
}

static int add(gs_sink *sink, gs_table table, const void *row)
{
    gs_builder *builder = (gs_builder *)sink;
    if (builder->error.status)
        return -1;
    if (table == GS_TABLE_API_CALLS)
        add_call(builder, row);
    else if (table == GS_TABLE_GPU_OPS)
        add_op(builder, row);
    else if (table == GS_TABLE_LINKS)
        add_link(builder, row);
    else if (table == GS_TABLE_ARGUMENTS)
        gs_builder_add_arguments(builder, row);
    else if (table == GS_TABLE_TRANSFERS)
        gs_builder_add_transfer(builder, row);
    else
        gs_builder_keep_row(builder, table, row);
    return check_limits(builder, table);
}

gs_builder *gs_builder_new(void)
{
    gs_builder *builder = gs_alloc(1, sizeof *builder);
    builder->sink.add = add;

    builder->trace = gs_alloc(1, sizeof *builder->trace);
    return builder;
}

gs_sink *gs_builder_sink(gs_builder *builder)
{
    return &builder->sink;
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const gs_meta_row *)a)->key, ((const gs_meta_row *)b)->key);
}

static void build_meta(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    gs_map places = {0};
    trace->meta.count = 0;
    GS_EACH_ROW(gs_meta_row, row, builder, GS_TABLE_META) {
        uint32_t place = gs_map_number(&places, gs_hash_text(0, row->key));
        if (place == trace->meta.count)
            GS_PUSH(trace->meta, *row);
        else
            trace->meta.at[place] = *row;
    }
    gs_map_free(&places);
    GS_SORT(trace->meta, by_key);
}

static void note_flaws(gs_builder *builder)
{
    gs_arena *arena = &builder->trace->arena;
    for (size_t i = 0; i < GS_FLAW_COUNT; i++) {
        if (!builder->flaws[i])
            continue;
        gs_meta_row note = {
            gs_arena_print(arena, "note.%s", flaw_notes[i].key),
            gs_arena_print(arena, "%s: %s.", flaw_notes[i].text,
                           gs_count_text(builder->flaws[i]).text),
        };
        gs_builder_keep_row(builder, GS_TABLE_META, &note);
    }
    build_meta(builder);
}

static void move_to_epoch(gs_trace *trace)
{
    int64_t epoch = gs_trace_meta_number(trace, "epoch_ns", 0);
    if (epoch > 0 && epoch < INT64_MAX / 4 && trace->origin < INT64_MAX / 4)
        trace->origin += epoch;
}

gs_trace *gs_builder_finish(gs_builder *builder, gs_error *error)
{
    gs_trace *trace = NULL;
    if (builder->error.status) {
        *error = builder->error;
    } else {
        build_meta(builder);
        for (gs_table table = GS_TABLE_META + 1; table < GS_TABLE_COUNT; table++)
            gs_builder_sort_rows(builder, table);
        gs_build_stacks(builder);
        gs_build_catalogues(builder);
        gs_build_nodes(builder);
        gs_build_placement(builder);
        gs_build_streams(builder);
        gs_build_times(builder);
        gs_build_joins(builder);
        gs_build_details(builder);
        gs_build_annotations(builder);
        gs_build_facts(builder);
        note_flaws(builder);
        move_to_epoch(builder->trace);
        trace = builder->trace;
        builder->trace = NULL;
    }
    gs_builder_free(builder);
    return trace;
}

gs_trace *gs_builder_conclude(gs_builder *builder, int result, gs_error *error)
{
    if (result == 0 || error->status == GS_OK)
        return gs_builder_finish(builder, error);
    gs_builder_free(builder);
    return NULL;
}

void gs_builder_free(gs_builder *builder)
{
    if (!builder)
        return;
    gs_trace_free(builder->trace);
    for (size_t i = 0; i < GS_TABLE_COUNT; i++)
        free(builder->rows[i].at);
    gs_id_set_free(&builder->names);
    gs_id_set_free(&builder->threads);
    gs_id_set_free(&builder->stacks);
    gs_id_set_free(&builder->shapes);
    gs_id_set_free(&builder->devices);
    gs_id_set_free(&builder->nodes);
    gs_map_free(&builder->text_numbers);
    gs_map_free(&builder->stream_numbers);
    gs_map_free(&builder->thread_indexes);
    gs_map_free(&builder->frame_indexes);
    gs_map_free(&builder->device_indexes);
    free(builder->texts.at);
    free(builder->streams.at);
    free(builder->links.at);
    free(builder->arguments.at);
    free(builder->correlations.at);
    free(builder);
}
