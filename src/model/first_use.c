#include "model/first_use.h"

#include "model/order.h"
#include "util/tally.h"

#include <stdlib.h>
#include <string.h>

#define SLOW_BEFORE_WORK (20 * GS_MS)
#define SLOW_LATER (100 * GS_MS)
#define SLOW_FIRST_LAUNCH (200 * GS_US)
/* A function that is this slow more often is slow by nature. */
enum {
    MOST_ONE_OFFS = 8
};
/* Fewer loads than this may be the stages of a pipeline, each with a kernel of its own. */
enum {
    LEAST_RECURRENCES = 16
};

static int64_t own_cost(const gs_model *model, uint32_t call)
{
    const gs_call *calls = model->trace->calls.at;
    return calls[call].end - calls[call].start - model->waits[call].ns;
}

static bool is_very_slow(const gs_model *model, uint32_t index)
{
    const gs_trace *trace = model->trace;
    const gs_call *call = &trace->calls.at[index];
    const gs_api *api = gs_call_api(trace, call);
    bool before_work = trace->ops.count && call->start < trace->ops.at[0].start;
    return own_cost(model, index) >= (before_work ? SLOW_BEFORE_WORK : SLOW_LATER) &&
           !api->pinned && api->class != GS_API_COPY && (before_work || !gs_api_is_sync(api));
}

static void mark(gs_model *model, uint32_t index)
{
    const gs_call *call = &model->trace->calls.at[index];
    GS_PUSH(model->first_use[call->thread],
            (gs_span){call->end - own_cost(model, index), call->end});
}

/* The runtime and libraries load their modules in calls of their own, just before a first launch.
 * A program that keeps unloading modules is another matter. */
static void mark_module_loads(gs_model *model)
{
    const gs_trace *trace = model->trace;
    int64_t last_work = trace->ops.count ? trace->ops.at[trace->ops.count - 1].start : 0;
    gs_indexes loads = {0};
    size_t unloads = 0;
    for (uint32_t i = 0; i < trace->calls.count && trace->calls.at[i].start < last_work; i++) {
        const gs_api *api = gs_call_api(trace, &trace->calls.at[i]);
        if (api->class == GS_API_MODULE && strstr(api->name, "Unload"))
            unloads++;
        else if (api->class == GS_API_MODULE)
            GS_PUSH(loads, i);
    }
    bool reloads = unloads > MOST_ONE_OFFS || (unloads >= 3 && 2 * unloads >= loads.count);
    for (size_t i = 0; !reloads && i < loads.count; i++)
        mark(model, loads.at[i]);
    free(loads.at);
}

static void mark_slow_one_offs(gs_model *model)
{
    const gs_trace *trace = model->trace;
    gs_tally slow = {0};
    for (uint32_t i = 0; i < trace->calls.count; i++)
        if (is_very_slow(model, i))
            gs_tally_add(&slow, trace->calls.at[i].api, i, 1);
    bool *launched = gs_alloc(trace->shapes.count, sizeof *launched);
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gs_call *call = &trace->calls.at[i];
        bool first_launch = false;
        if (call->op != GS_NONE && gs_call_api(trace, call)->class == GS_API_LAUNCH) {
            first_launch = !launched[trace->ops.at[call->op].shape];
            launched[trace->ops.at[call->op].shape] = true;
        }
        if ((first_launch && own_cost(model, i) >= SLOW_FIRST_LAUNCH) ||
            (is_very_slow(model, i) && gs_tally_total(&slow, call->api) <= MOST_ONE_OFFS))
            mark(model, i);
    }
    free(launched);
    gs_tally_free(&slow);
}

void gs_first_use_infer(gs_model *model)
{
    const char *producer = gs_trace_meta(model->trace, "producer");
    mark_module_loads(model);
    if (!producer || strcmp(producer, "gapscope") != 0)
        mark_slow_one_offs(model);
    for (size_t i = 0; i < model->trace->threads.count; i++)
        gs_spans_merge(&model->first_use[i]);
}

void gs_first_use_prune(gs_model *model)
{
    const gs_loop *loop = gs_model_main_loop(model);
    if (!loop)
        return;
    gs_spans *spans = &model->first_use[loop->thread];
    size_t touched = 0;
    for (size_t i = loop->warm_up; i < loop->iterations.count; i++) {
        const gs_iteration *iteration = &loop->iterations.at[i];
        touched += gs_spans_overlap(spans, (gs_span){iteration->start,
                                                     iteration->start + iteration->period}) > 0;
    }
    if (2 * touched <= loop->iterations.count - loop->warm_up || touched < LEAST_RECURRENCES)
        return;
    gs_span steady = {loop->iterations.at[loop->warm_up].start, loop->span.end};
    size_t kept = 0;
    GS_EACH(span, *spans)
        if (gs_overlap(*span, steady) == 0)
            spans->at[kept++] = *span;
    spans->count = kept;
}
