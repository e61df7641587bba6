#include "model/model.h"

#include "model/first_use.h"
#include "model/holes.h"
#include "model/order.h"
#include "model/threads.h"
#include "model/window.h"

#include <stdlib.h>

enum {
    FARTHEST_LOOK = 64
};
#define BACK_TO_BACK (20 * GS_US)

gs_spans *gs_model_delays(const gs_model *model, gs_delay_kind first, gs_delay_kind last)
{
    const gs_trace *trace = model->trace;
    gs_spans *spans = gs_alloc(trace->threads.count, sizeof *spans);
    GS_EACH(delay, trace->delays)
        if (delay->thread != GS_NONE && delay->kind >= first && delay->kind <= last &&
            delay->end > delay->start)
            GS_PUSH(spans[delay->thread], (gs_span){delay->start, delay->end});
    for (size_t i = 0; i < trace->threads.count; i++)
        gs_spans_merge(&spans[i]);
    return spans;
}

static gs_spans *find_busy_spans(const gs_trace *trace)
{
    gs_spans *busy = gs_alloc(trace->devices.count, sizeof *busy);
    GS_EACH(op, trace->ops) {
        gs_spans *spans = &busy[gs_op_device(trace, op)];
        if (spans->count && op->start <= spans->at[spans->count - 1].end)
            spans->at[spans->count - 1].end = gs_max(spans->at[spans->count - 1].end, op->end);
        else
            GS_PUSH(*spans, (gs_span){op->start, op->end});
    }
    return busy;
}

int gs_model_build(gs_model *model, const gs_trace *trace, const gs_settings *settings,
                   const gs_spans *foreign, gs_error *error)
{
    *model = (gs_model){.trace = trace, .settings = settings, .foreign = foreign};
    if (gs_window_select(model, error) < 0)
        return -1;
    gs_holes_find(model);
    gs_sites_build(&model->sites, trace, settings);
    gs_threads_link(model);
    model->tracer = gs_model_delays(model, GS_DELAY_TRACER_FLUSH, GS_DELAY_TRACER);
    model->first_use = gs_model_delays(model, GS_DELAY_CONTEXT, GS_DELAY_MANAGED_START);
    gs_waits_find(model);
    gs_first_use_infer(model);
    model->busy = find_busy_spans(trace);
    gs_costs_estimate(&model->costs, model);
    if (gs_loops_find(&model->loops, model, error) < 0)
        return -1;
    gs_first_use_prune(model);
    model->accounts = gs_alloc(trace->devices.count, sizeof *model->accounts);
    for (uint32_t device = 0; device < trace->devices.count; device++)
        gs_account_build(&model->accounts[device], model, device);
    return 0;
}

void gs_model_free(gs_model *model)
{
    if (!model->trace)
        return;
    free(model->accounts);
    gs_loops_free(&model->loops);
    gs_spans_free_all(model->busy, model->trace->devices.count);
    gs_spans_free_all(model->tracer, model->trace->threads.count);
    gs_spans_free_all(model->first_use, model->trace->threads.count);
    free(model->waits);
    free(model->blocker);
    free(model->handover);
    free(model->previous);
    gs_sites_free(&model->sites);
    free(model->holes.at);
    free(model->unmatched.at);
    *model = (gs_model){0};
}

uint32_t gs_model_busiest_device(const gs_model *model, gs_span span)
{
    uint32_t busiest = GS_NONE;
    int64_t most = -1;
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        int64_t busy = gs_spans_overlap(&model->busy[device], span);
        if (busy > most) {
            busiest = device;
            most = busy;
        }
    }
    return busiest;
}

static int by_first_call(const void *call, const void *iteration)
{
    return GS_ORDER(*(const uint32_t *)call, ((const gs_iteration *)iteration)->first_call);
}

bool gs_model_is_paced_start(const gs_model *model, uint32_t call)
{
    GS_EACH(loop, model->loops.list)
        if (loop->paced && bsearch(&call, loop->iterations.at, loop->iterations.count,
                                   sizeof(gs_iteration), by_first_call))
            return true;
    return false;
}

static int by_call(const void *call, const void *submission)
{
    return GS_ORDER(*(const uint32_t *)call, ((const gs_submission *)submission)->call);
}

const gs_submission *gs_model_submission(const gs_model *model, uint32_t call)
{
    const gs_trace *trace = model->trace;
    if (!trace->submissions.count)
        return NULL;
    return bsearch(&call, trace->submissions.at, trace->submissions.count, sizeof(gs_submission),
                   by_call);
}

int64_t gs_model_foreign_until(const gs_model *model, const gs_op *op, int64_t since)
{
    if (!model->foreign)
        return since;
    const gs_spans *foreign = &model->foreign[gs_op_device(model->trace, op)];
    size_t next = gs_spans_find(foreign, op->start);
    return next ? gs_max(since, foreign->at[next - 1].end) : since;
}

int64_t gs_model_queued_until(const gs_model *model, uint32_t op)
{
    const gs_op *ops = model->trace->ops.at;
    int64_t end = model->blocker[op] == GS_NONE ? 0 : ops[model->blocker[op]].end;
    for (uint32_t i = op; i-- > 0 && op - i <= FARTHEST_LOOK;) {
        if (ops[i].stream != ops[op].stream || gs_op_is_migration(model->trace, &ops[i]))
            continue;
        bool unlaunched = ops[i].call == GS_NONE && ops[op].start - ops[i].end < BACK_TO_BACK;
        return unlaunched ? gs_max(end, gs_min(ops[i].end, ops[op].start)) : end;
    }
    return end;
}
