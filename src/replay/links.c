#include "replay/links.h"

#include "model/thresholds.h"
#include "replay/awaits.h"

#include <stdlib.h>
#include <string.h>

/* With more streams, some work always ends just then. */
enum {
    MOST_LANES = 256
};

bool gs_step_waits_for_unknown(const gs_dag *dag, const gs_step *step)
{
    const gs_detail *detail = gs_call_detail(dag->model->trace, gs_step_call(dag, step));
    return gs_step_api(dag, step)->class == GS_API_STREAM_WAIT &&
           (!detail || detail->stream == GS_NONE || detail->record == GS_NONE);
}

/* Of `tails`, the task whose end let this one start, or GS_NONE. */
static uint32_t find_releaser(const gs_dag *dag, const gs_task *task, const uint32_t *tails)
{
    const gs_model *model = dag->model;
    const gs_op *op = gs_task_op(dag, task);
    int64_t ready =
        gs_max(model->trace->calls.at[op->call].end, gs_model_queued_until(model, task->op));
    if (op->start - ready < GS_LONGEST_LATENCY - GS_NEAR_RETURN)
        return GS_NONE;
    for (uint32_t lane = 0; lane < dag->lanes.count; lane++) {
        if (lane == task->stream || tails[lane] == GS_NONE)
            continue;
        int64_t lag = op->start - gs_task_op(dag, &dag->tasks.at[tails[lane]])->end;
        if (lag >= 0 && lag <= GS_PIPELINED_LATENCY)
            return tails[lane];
    }
    return GS_NONE;
}

void gs_dag_infer_links(gs_dag *dag)
{
    size_t lanes = dag->lanes.count;
    if (!dag->doubtful || lanes > MOST_LANES)
        return;
    uint32_t *tails = gs_alloc_indexes(lanes);
    uint32_t *at_wait = gs_alloc_indexes(lanes);
    GS_EACH(step, dag->steps) {
        gs_task *task = gs_step_task(dag, step);
        if (gs_step_waits_for_unknown(dag, step))
            memcpy(at_wait, tails, lanes * sizeof *tails);
        if (!task)
            continue;
        if (task->follows == GS_NONE && tails[task->stream] == at_wait[task->stream]) {
            task->follows = find_releaser(dag, task, at_wait);
            gs_step_need_task(dag, step, task->follows);
        }
        tails[task->stream] = step->first_task;
    }
    free(tails);
    free(at_wait);
}
