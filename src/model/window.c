#include "model/window.h"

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
static int find_range(gs_model *model, gs_span limits, gs_span *span, gs_error *error)
{
    const gs_trace *trace = model->trace;
    gs_spans found = {0};
    bool named = false;
    GS_EACH(range, trace->ranges) {
        if (range->end <= range->start || strcmp(range->name, model->settings->range) != 0)
            continue;
        named = true;
        if (gs_overlap((gs_span){range->start, range->end}, limits) > 0)
            GS_PUSH(found, (gs_span){range->start, range->end});
    }
    *span = (gs_span){0};
    if (!found.count)
        return named ? 0 : fail_for_range(trace, model->settings->range, error);
    gs_spans_merge(&found);
    *span = (gs_span){found.at[0].start, found.at[found.count - 1].end};
    int64_t inside = 0;
    GS_EACH(each, found)
        inside += count_launches(trace, *each);
    model->range =
        (gs_range_choice){.occurrences = (int64_t)found.count,
                          .between = span->end - span->start - gs_spans_overlap(&found, *span),
                          .single = 10 * (count_launches(trace, *span) - inside) > inside};
    if (model->range.single)
        *span = of_median_length(&found);
    free(found.at);
    return 0;
}

static int64_t end_of_issued_work(const gs_model *model)
{
    const gs_trace *trace = model->trace;
    int64_t end = 0;
    for (uint32_t call = model->first_call; call < model->end_call; call++)
        for (uint32_t op = trace->calls.at[call].op; op != GS_NONE; op = trace->ops.at[op].next)
            end = gs_max(end, trace->ops.at[op].end);
    return end;
}

int gs_window_select(gs_model *model, gs_error *error)
{
    const gs_trace *trace = model->trace;
    const gs_settings *settings = model->settings;
    gs_span span = {0, trace->length};
    int64_t limit = settings->to >= 0 ? gs_min(settings->to, trace->length) : trace->length;
    if (settings->range && find_range(model, (gs_span){settings->from, limit}, &span, error) < 0)
        return -1;
    span = (gs_span){gs_max(span.start, settings->from), gs_min(span.end, limit)};
    if (span.end <= span.start && (settings->from >= 0 || settings->to >= 0))
        return gs_fail(error, GS_BAD_CALL,
                       "--from and --to select nothing. They count from the trace's start, and it "
                       "is %s long.",
                       gs_time_text(trace->length).text);

    model->first_call = gs_trace_find_call(trace, span.start);
    model->end_call = gs_trace_find_call(trace, span.end + (span.end == trace->length));
    /* A range is host time: the work that it issued belongs to it, however late that runs. */
    if (settings->range)
        span.end = gs_clamp(end_of_issued_work(model), span.end, limit);
    model->window = span;
    model->first_op = gs_trace_find_op(trace, span.start);
    model->end_op = gs_trace_find_op(trace, span.end + (span.end == trace->length));
    return 0;
}
