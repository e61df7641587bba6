/* Splits each call of a DAG into its own cost and what it waits for. */
#ifndef GS_REPLAY_AWAITS_H
#define GS_REPLAY_AWAITS_H

#include "replay/dag.h"

/* From the trace's indexes to the DAG's, while it is built. */
typedef struct {
    gs_map step_of_call, task_of_op, task_of_record;
    bool *measured; /* for each thread */
} gs_dag_index;

void gs_dag_set_awaits(gs_dag *dag, const gs_dag_index *index);

/* Keeps the step behind the one that issues `task`, if that is another thread's. */
void gs_step_need_task(const gs_dag *dag, gs_step *step, uint32_t task);

#endif
