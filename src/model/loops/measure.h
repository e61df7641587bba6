/* A loop's times, once its iterations are known. */
#ifndef GS_MODEL_LOOPS_MEASURE_H
#define GS_MODEL_LOOPS_MEASURE_H

#include "model/loops/sequence.h"

/* The loop whose iterations are these stretches, measured. */
gs_loop gs_loop_of_stretches(const gs_sequence *sequence, const gs_stretches *iterations);

/* Needs each iteration's calls, start and period, one worker after another. Drops those that touch
 * a hole, so none may be left, and fills in all else. It may be repeated when `helpers` has
 * changed. */
void gs_loop_measure(gs_loop *loop, const gs_model *model);

/* Adds the iterations of a loop that other threads run. */
void gs_loop_join(gs_loop *loop, const gs_loop *other, const gs_model *model);

/* Keeps the iterations that lie in the window, with the pacing and warm-up of the whole loop. */
void gs_loop_clip(gs_loop *loop, const gs_model *model, const gs_window *window);

/* Takes the evidence of the loop's calls, and adds that of its times. */
void gs_loop_weigh(gs_loop *loop, const gs_model *model, gs_loop_evidence evidence);

#endif
