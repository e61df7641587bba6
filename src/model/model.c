#include "model/model.h"

#include "model/place.h"
#include "model/thresholds.h"

#include <stdlib.h>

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
    int64_t end = model->order.blocker[op] == GS_NONE ? 0 : ops[model->order.blocker[op]].end;
    for (uint32_t i = op; i-- > 0 && op - i <= GS_FARTHEST_LOOK;) {
        if (ops[i].stream != ops[op].stream || gs_op_is_migration(model->trace, &ops[i]))
            continue;
        bool unlaunched = ops[i].call == GS_NONE && ops[op].start - ops[i].end < GS_LONGEST_LATENCY;
        return unlaunched ? gs_max(end, gs_min(ops[i].end, ops[op].start)) : end;
    }
    return end;
}

bool gs_model_is_frameworks_loop(const gs_model *model, const gs_loop *loop)
{
    const gs_loop *main = gs_model_main_loop(model);
    const gs_site *site = gs_model_own_site(model, loop->iterations.at[loop->typical].first_call);
    return main && !gs_indexes_have(&main->workers, loop->workers.at[0]) &&
           site->dialect >= GS_DIALECT_PYTORCH && !gs_place_known(&site->place);
}
