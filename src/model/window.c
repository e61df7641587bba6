#include "model/window.h"

#include "util/units.h"

#include <stdio.h>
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

/* From the first range of that name to the end of the last. */
static int find_range(const gs_trace *trace, const char *name, gs_span *span, gs_error *error)
{
    *span = (gs_span){INT64_MAX, 0};
    GS_EACH(range, trace->ranges)
        if (range->end > range->start && strcmp(range->name, name) == 0)
            *span = (gs_span){gs_min(span->start, range->start), gs_max(span->end, range->end)};
    return span->end ? 0 : fail_for_range(trace, name, error);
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

/* An operation with no times ran somewhere between its launch and the next timed launch's work. */
static void add_untimed_holes(gs_model *model)
{
    const gs_trace *trace = model->trace;
    size_t searched_from = 0;
    size_t timed = 0;
    GS_EACH(untimed, trace->untimed) {
        if (untimed->call == GS_NONE)
            continue;
        if (untimed->call < searched_from || untimed->call >= timed) {
            searched_from = untimed->call;
            timed = searched_from + 1;
            while (timed < trace->calls.count && trace->calls.at[timed].op == GS_NONE)
                timed++;
        }
        int64_t start = trace->calls.at[untimed->call].start;
        int64_t end = timed < trace->calls.count ? trace->ops.at[trace->calls.at[timed].op].start
                                                 : trace->length;
        if (end > start)
            GS_PUSH(model->holes, (gs_span){start, end});
    }
}

int gs_window_select(gs_model *model, gs_error *error)
{
    const gs_trace *trace = model->trace;
    const gs_settings *settings = model->settings;
    gs_span span = {0, trace->length};
    if (settings->range && find_range(trace, settings->range, &span, error) < 0)
        return -1;
    int64_t limit = settings->to >= 0 ? gs_min(settings->to, trace->length) : trace->length;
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

    GS_EACH(hole, trace->holes)
        if (hole->end_ns > hole->start_ns)
            GS_PUSH(model->holes, (gs_span){hole->start_ns, hole->end_ns});
    add_untimed_holes(model);
    gs_spans_merge(&model->holes);
    return 0;
}
