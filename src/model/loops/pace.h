/* Tells a wait for the next frame or request, which is intended, from host work or a fixed sleep
 * that starves the GPU. Both leave a pause between iterations; only the first gives way when the
 * work grows, keeps to a clock, or dwarfs the work while the thread sleeps. Every test is a ratio,
 * so the answer does not depend on how long the period is. */
#ifndef GS_MODEL_LOOPS_PACE_H
#define GS_MODEL_LOOPS_PACE_H

#include "model/model.h"

/* Needs each iteration's times, one worker after another. Sets `pacing` and `on_request`. */
void gs_pacing_judge(gs_loop *loop, const gs_model *model);

#endif
