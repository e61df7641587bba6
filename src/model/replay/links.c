#include "model/replay/links.h"

#include "model/order.h"
#include "model/replay/awaits.h"

#include <stdlib.h>
#include <string.h>

#define HELD_UP (20 * GS_US)
#define JUST_AFTER (15 * GS_US)
/* With more streams, some work always ends just then. */
enum {
    MOST_LANES = 256
};

bool gs_step_waits_for_unknown(const gs_plan *plan, const gs_step *step)
{
    const gs_detail *detail = gs_call_detail(plan->model->trace, gs_step_call(plan, step));
    return gs_step_api(plan, step)->class == GS_API_STREAM_WAIT &&
           (!detail || detail->stream == GS_NONE || detail->record == GS_NONE);
}

/* Of `tails`, the task whose end let this one start, or GS_NONE. */
static uint32_t find_releaser(const gs_plan *plan, const gs_task *task, const uint32_t *tails)
{
    const gs_model *model = plan->model;
    const gs_op *op = gs_task_op(plan, task);
    int64_t ready =
        gs_max(model->trace->calls.at[op->call].end, gs_model_queued_until(model, task->op));
    if (op->start - ready < HELD_UP)
        return GS_NONE;
    for (uint32_t lane = 0; lane < plan->lanes.count; lane++) {
        if (lane == task->stream || tails[lane] == GS_NONE)
            continue;
        int64_t lag = op->start - gs_task_op(plan, &plan->tasks.at[tails[lane]])->end;
        if (lag >= 0 && lag <= JUST_AFTER)
            return tails[lane];
    }
    return GS_NONE;
}

void gs_plan_infer_links(gs_plan *plan)
{
    size_t lanes = plan->lanes.count;
    if (!plan->doubtful || lanes > MOST_LANES)
        return;
    uint32_t *tails = gs_alloc_indexes(lanes);
    uint32_t *at_wait = gs_alloc_indexes(lanes);
    GS_EACH(step, plan->steps) {
        gs_task *task = gs_step_task(plan, step);
        if (gs_step_waits_for_unknown(plan, step))
            memcpy(at_wait, tails, lanes * sizeof *tails);
        if (!task)
            continue;
        if (task->follows == GS_NONE && tails[task->stream] == at_wait[task->stream]) {
            task->follows = find_releaser(plan, task, at_wait);
            gs_step_need_task(plan, step, task->follows);
        }
        tails[task->stream] = step->first_task;
    }
    free(tails);
    free(at_wait);
}
