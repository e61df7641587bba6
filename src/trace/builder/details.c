/* Gives calls their streams, events and memory. These rows have no times, so where a correlation
 * id repeats they are used only if they all say the same. */
#include "trace/builder/staging.h"

#include <stdlib.h>

/* The classes of call that each kind of link describes. */
static const unsigned link_classes[] = {
    [GS_LINK_EVENT_RECORD] = 1U << GS_API_EVENT_RECORD,
    [GS_LINK_STREAM_WAIT] = 1U << GS_API_STREAM_WAIT,
    [GS_LINK_EVENT_SYNC] = 1U << GS_API_EVENT_SYNC | 1U << GS_API_POLL,
    [GS_LINK_STREAM_SYNC] = 1U << GS_API_STREAM_SYNC | 1U << GS_API_POLL,
    [GS_LINK_CONTEXT_SYNC] = 1U << GS_API_DEVICE_SYNC,
};

static int by_content(const void *a, const void *b)
{
    const gs_staged_link *left = a;
    const gs_staged_link *right = b;
    if (left->correlation != right->correlation)
        return GS_ORDER(left->correlation, right->correlation);
    if (left->kind != right->kind)
        return GS_ORDER(left->kind, right->kind);
    if (left->event != right->event)
        return GS_ORDER(left->event, right->event);
    return GS_ORDER(left->stream, right->stream);
}

/* Fills `found` with the calls of those classes among the entries. */
static void select_calls(const gs_builder *builder, gs_span entries, unsigned classes,
                         gs_indexes *found)
{
    const gs_trace *trace = builder->trace;
    found->count = 0;
    for (int64_t i = entries.start; i < entries.end; i++) {
        uint32_t call = (uint32_t)builder->correlations.at[i];
        if (classes >> gs_call_api(trace, &trace->calls.at[call])->class & 1)
            GS_PUSH(*found, call);
    }
}

/* Leaves the index of each call's link in its `detail`. */
static void match_links(gs_builder *builder)
{
    const gs_staged_link *links = builder->links.at;
    gs_indexes calls = {0};
    gs_span entries = {0};
    for (size_t first = 0, end = 0; first < builder->links.count; first = end) {
        while (end < builder->links.count && links[end].correlation == links[first].correlation &&
               links[end].kind == links[first].kind)
            end++;
        entries = gs_builder_find_calls(builder, links[first].correlation, entries.start);
        select_calls(builder, entries, link_classes[links[first].kind], &calls);
        if (calls.count > 1 && by_content(&links[first], &links[end - 1])) {
            builder->flaws[GS_FLAW_AMBIGUOUS] += (int64_t)(end - first);
            continue;
        }
        GS_EACH(call, calls)
            builder->trace->calls.at[*call].detail = (uint32_t)(end - 1);
    }
    free(calls.at);
}

static void build_links(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    GS_SORT(builder->links, by_content);
    match_links(builder);

    gs_map records = {0}; /* each event's latest */
    for (uint32_t i = 0; builder->links.count && i < trace->calls.count; i++) {
        gs_call *call = &trace->calls.at[i];
        if (call->detail == GS_NONE)
            continue;
        const gs_staged_link *link = &builder->links.at[call->detail];
        gs_detail detail = {.stream = GS_NONE, .record = GS_NONE};
        if (link->kind != GS_LINK_EVENT_SYNC && link->stream < trace->streams.count)
            detail.stream = link->stream;
        if (link->kind == GS_LINK_EVENT_RECORD && link->event)
            gs_map_set(&records, (uint64_t)link->event, i);
        else if (link->kind == GS_LINK_STREAM_WAIT || link->kind == GS_LINK_EVENT_SYNC)
            detail.record = gs_map_get(&records, (uint64_t)link->event);
        call->detail = (uint32_t)trace->details.count;
        GS_PUSH(trace->details, detail);
    }
    gs_map_free(&records);
}

static void add_memory(gs_trace *trace, gs_call *call, int64_t bytes, int64_t memory)
{
    if (call->detail == GS_NONE) {
        call->detail = (uint32_t)trace->details.count;
        GS_PUSH(trace->details, (gs_detail){.stream = GS_NONE, .record = GS_NONE});
    }
    gs_detail *detail = &trace->details.at[call->detail];
    detail->bytes = gs_max(detail->bytes, bytes);
    detail->memory = (gs_memory_kind)memory;
}

static int by_correlation(const void *a, const void *b)
{
    int order = GS_ORDER(gs_correlation_key(((const gs_allocation_row *)a)->correlation),
                         gs_correlation_key(((const gs_allocation_row *)b)->correlation));
    return order ? order : gs_rows_compare(GS_TABLE_ALLOCATIONS, a, b, 1);
}

/* Where an id repeats, the address is of one call among several. */
static void list_allocation(gs_trace *trace, uint32_t call, const gs_allocation_row *row,
                            bool alone)
{
    GS_PUSH(trace->allocations,
            (gs_allocation){call, (gs_memory_kind)row->memory, row->freed != 0,
                            alone ? (uint64_t)row->address : 0, gs_bytes_in_range(row->bytes)});
}

static int frees_first(const void *a, const void *b)
{
    const gs_allocation *left = a;
    const gs_allocation *right = b;
    if (left->call != right->call)
        return GS_ORDER(left->call, right->call);
    if (left->freed != right->freed)
        return GS_ORDER(right->freed, left->freed);
    if (left->address != right->address)
        return GS_ORDER(left->address, right->address);
    return left->bytes != right->bytes ? GS_ORDER(left->bytes, right->bytes)
                                       : GS_ORDER(left->memory, right->memory);
}

static void build_allocations(gs_builder *builder)
{
    gs_allocation_row *rows = (void *)builder->rows[GS_TABLE_ALLOCATIONS].at;
    size_t count = builder->rows[GS_TABLE_ALLOCATIONS].count;
    gs_sort(rows, count, sizeof *rows, by_correlation);
    gs_indexes calls = {0};
    gs_span entries = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t correlation = gs_correlation_key(rows[first].correlation);
        int64_t bytes = 0;
        bool alike = true;
        for (; end < count && gs_correlation_key(rows[end].correlation) == correlation; end++) {
            bytes = gs_bytes_in_range(bytes + gs_bytes_in_range(rows[end].bytes));
            alike &= rows[end].bytes == rows[first].bytes && rows[end].memory == rows[first].memory;
        }
        entries = gs_builder_find_calls(builder, correlation, entries.start);
        select_calls(builder, entries, 1U << GS_API_ALLOCATE | 1U << GS_API_FREE, &calls);
        if (calls.count > 1 && !alike) {
            builder->flaws[GS_FLAW_AMBIGUOUS] += (int64_t)(end - first);
            continue;
        }
        if (calls.count > 1)
            bytes = gs_bytes_in_range(rows[first].bytes);
        GS_EACH(call, calls) {
            add_memory(builder->trace, &builder->trace->calls.at[*call], bytes, rows[first].memory);
            for (size_t i = first; i < (calls.count > 1 ? first + 1 : end); i++)
                list_allocation(builder->trace, *call, &rows[i], calls.count == 1);
        }
    }
    free(calls.at);
    GS_SORT(builder->trace->allocations, frees_first);
}

static int by_call(const void *a, const void *b)
{
    const gs_submission *left = a;
    const gs_submission *right = b;
    if (left->call != right->call)
        return GS_ORDER(left->call, right->call);
    if (left->queued != right->queued)
        return GS_ORDER(left->queued, right->queued);
    return GS_ORDER(left->submitted, right->submitted);
}

static void build_submissions(gs_builder *builder)
{
    gs_span entries = {0};
    GS_EACH_ROW(gs_submission_row, row, builder, GS_TABLE_SUBMISSIONS) {
        if (!row->queued_ns || !gs_builder_is_plausible(builder, row->queued_ns, row->submitted_ns))
            continue;
        gs_submission submission = {.queued = gs_builder_time(builder, row->queued_ns),
                                    .submitted = gs_builder_time(builder, row->submitted_ns)};
        entries =
            gs_builder_find_calls(builder, gs_correlation_key(row->correlation), entries.start);
        submission.call = gs_builder_find_issuer(builder, entries, submission.queued);
        if (submission.call != GS_NONE)
            GS_PUSH(builder->trace->submissions, submission);
    }
    GS_SORT(builder->trace->submissions, by_call);
}

static void note_absent_links(gs_builder *builder)
{
    static const gs_meta_row note = {
        "note.links",
        "This trace does not say which stream or event each sync or stream wait named."};
    const unsigned needy =
        1U << GS_API_STREAM_SYNC | 1U << GS_API_EVENT_SYNC | 1U << GS_API_STREAM_WAIT;
    unsigned present = 0;
    GS_EACH(api, builder->trace->apis)
        present |= 1U << api->class;
    if (present & needy && !builder->links.count && builder->trace->ops.count)
        gs_builder_keep_row(builder, GS_TABLE_META, &note);
}

void gs_build_details(gs_builder *builder)
{
    note_absent_links(builder);
    build_links(builder);
    build_allocations(builder);
    build_submissions(builder);
}
