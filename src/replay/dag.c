#include "replay/dag.h"

#include "model/thresholds.h"

#include <stdlib.h>

void gs_dag_copy(gs_dag *copy, const gs_dag *dag)
{
    *copy = *dag;
    copy->steps.at = gs_clone(dag->steps.at, dag->steps.count, sizeof(gs_step));
    copy->tasks.at = gs_clone(dag->tasks.at, dag->tasks.count, sizeof(gs_task));
    copy->lanes.at = gs_clone(dag->lanes.at, dag->lanes.count, sizeof(gs_lane));
    copy->steps.capacity = dag->steps.count;
    copy->tasks.capacity = dag->tasks.count;
    copy->lanes.capacity = dag->lanes.count;
}

void gs_dag_free(gs_dag *dag)
{
    free(dag->steps.at);
    free(dag->tasks.at);
    free(dag->lanes.at);
    *dag = (gs_dag){0};
}

int64_t gs_dag_work(const gs_dag *dag)
{
    int64_t work = 0;
    GS_EACH(task, dag->tasks)
        work = gs_add(work, task->work);
    return work;
}

static const gs_task *task_beside(const gs_dag *dag, const gs_step *step, bool after)
{
    for (int looked = 0; looked < GS_FARTHEST_LOOK; looked++) {
        uint32_t index = after ? step->next : step->previous;
        if (index == GS_NONE)
            break;
        step = &dag->steps.at[index];
        if (gs_step_task(dag, step))
            return gs_step_task(dag, step);
    }
    return NULL;
}

const gs_task *gs_step_task_before(const gs_dag *dag, const gs_step *step)
{
    return task_beside(dag, step, false);
}

const gs_task *gs_step_task_after(const gs_dag *dag, const gs_step *step)
{
    return task_beside(dag, step, true);
}
