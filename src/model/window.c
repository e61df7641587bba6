#include "model/window.h"

#include "model/thresholds.h"
#include "util/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAMES_SUGGESTED = 5
};

static int fail_for_range(const gs_trace *trace, const char *name, gs_error *error)
{
    char names[400] = "";
    gs_map seen = {0};
    GS_EACH(range, trace->ranges) {
        size_t known = seen.count;
        size_t used = strlen(names);
        if (range->end > range->start && known < NAMES_SUGGESTED &&
            gs_map_number(&seen, (uintptr_t)range->name) == known)
            snprintf(names + used, sizeof names - used, "%s'%.60s'", known ? ", " : "",
                     range->name);
    }
    gs_map_free(&seen);
    if (!*names)
        return gs_fail(error, GS_BAD_CALL,
                       "--range '%s': the trace has no NVTX ranges. Mark one with nvtxRangePush "
                       "and nvtxRangePop, or use --from and --to.",
                       name);
    return gs_fail(error, GS_BAD_CALL,
                   "--range '%s': the trace has no range of that name. Use one that it has, such "
                   "as %s.",
                   name, names);
}

static int64_t count_launches(const gs_trace *trace, gs_span span)
{
    int64_t count = 0;
    for (uint32_t i = gs_trace_find_call(trace, span.start);
         i < trace->calls.count && trace->calls.at[i].start < span.end; i++)
        count += trace->calls.at[i].op != GS_NONE;
    return count;
}

static gs_span of_median_length(const gs_spans *spans)
{
    gs_values lengths = {0};
    GS_EACH(span, *spans)
        GS_PUSH(lengths, span->end - span->start);
    int64_t median = gs_values_quantile(&lengths, 0.5, 0);
    free(lengths.at);
    const gs_span *span = &spans->at[spans->count - 1];
    while (span->end - span->start != median)
        span--;
    return *span;
}

/* From the first range of that name to the end of the last. Where that would take in much other
 * GPU work, one typical occurrence stands for them all. */
static int find_range(gs_window *window, const gs_trace *trace, const char *name, gs_span limits,
                      gs_error *error)
{
    gs_span *span = &window->span;
    gs_spans found = {0};
    bool named = false;
    GS_EACH(range, trace->ranges) {
        if (range->end <= range->start || strcmp(range->name, name) != 0)
            continue;
        named = true;
        if (gs_overlap((gs_span){range->start, range->end}, limits) > 0)
            GS_PUSH(found, (gs_span){range->start, range->end});
    }
    *span = (gs_span){0};
    if (!found.count)
        return named ? 0 : fail_for_range(trace, name, error);
    gs_spans_merge(&found);
    *span = (gs_span){found.at[0].start, found.at[found.count - 1].end};
    int64_t inside = 0;
    GS_EACH(each, found)
        inside += count_launches(trace, *each);
    window->range = (gs_range_choice){
        .occurrences = (int64_t)found.count,
        .between = span->end - span->start - gs_spans_overlap(&found, *span),
        .single = gs_exceeds(count_launches(trace, *span) - inside, GS_NOTABLE, inside)};
    if (window->range.single)
        *span = of_median_length(&found);
    free(found.at);
    return 0;
}

static int64_t end_of_issued_work(const gs_window *window, const gs_trace *trace)
{
    int64_t end = 0;
    for (uint32_t call = window->first_call; call < window->end_call; call++)
        for (uint32_t op = trace->calls.at[call].op; op != GS_NONE; op = trace->ops.at[op].next)
            end = gs_max(end, trace->ops.at[op].end);
    return end;
}

int gs_window_select(gs_window *window, const gs_trace *trace, const gs_settings *settings,
                     gs_error *error)
{
    *window = (gs_window){.span = {0, trace->length}};
    int64_t limit = settings->to >= 0 ? gs_min(settings->to, trace->length) : trace->length;
    if (settings->range &&
        find_range(window, trace, settings->range, (gs_span){settings->from, limit}, error) < 0)
        return -1;
    gs_span span = {gs_max(window->span.start, settings->from), gs_min(window->span.end, limit)};
    if (span.end <= span.start && (settings->from >= 0 || settings->to >= 0))
        return gs_fail(error, GS_BAD_CALL,
                       "--from and --to select nothing. They count from the trace's start, and it "
                       "is %s long.",
                       gs_time_text(trace->length).text);

    window->first_call = gs_trace_find_call(trace, span.start);
    window->end_call = gs_trace_find_call(trace, span.end + (span.end == trace->length));
    /* A range is host time: the work that it issued belongs to it, however late that runs. */
    if (settings->range)
        span.end = gs_clamp(end_of_issued_work(window, trace), span.end, limit);
    window->span = span;
    window->first_op = gs_trace_find_op(trace, span.start);
    window->end_op = gs_trace_find_op(trace, span.end + (span.end == trace->length));
    return 0;
}
