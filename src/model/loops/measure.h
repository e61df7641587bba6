/* A loop's times, once its iterations are known. */
#ifndef GS_MODEL_LOOPS_MEASURE_H
#define GS_MODEL_LOOPS_MEASURE_H

#include "model/loops/cut.h"

/* A loop on the sequence's thread, not yet measured. */
gs_loop gs_loop_of_stretches(const gs_sequence *sequence, const gs_stretches *iterations);
/* Needs each iteration's calls, start and period. Drops those that touch a hole, so none may be
 * left, and fills in all else. It may be repeated when `helpers` has changed. */
void gs_loop_measure(gs_loop *loop, const gs_model *model);
/* Whether the pause before each iteration is a wait for the next frame or request. */
bool gs_loop_is_paced(const gs_loop *loop, const gs_model *model);
/* Walks back through the calls that the loop's threads make in an iteration, from its `end_call`
 * until GS_NONE. */
uint32_t gs_iteration_call_before(const gs_model *model, const gs_loop *loop,
                                  const gs_iteration *iteration, uint32_t call);
void gs_loop_free(gs_loop *loop);

#endif
