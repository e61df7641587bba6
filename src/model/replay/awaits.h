/* Splits each call of a plan into its own cost and what it waits for. */
#ifndef GS_MODEL_REPLAY_AWAITS_H
#define GS_MODEL_REPLAY_AWAITS_H

#include "model/replay/plan.h"

/* From the trace's indexes to the plan's, while it is built. */
typedef struct {
    gs_map step_of_call, task_of_op, task_of_record;
    bool *measured; /* for each thread */
} gs_plan_index;

void gs_plan_set_awaits(gs_plan *plan, const gs_plan_index *index);

/* Keeps the step behind the one that issues `task`, if that is another thread's. */
void gs_step_need_task(const gs_plan *plan, gs_step *step, uint32_t task);

#endif
