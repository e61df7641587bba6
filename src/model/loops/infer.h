/* Loops that nobody marked. */
#ifndef GS_MODEL_LOOPS_INFER_H
#define GS_MODEL_LOOPS_INFER_H

#include "model/loops/measure.h"

/* Adds the thread's loops, measured, each before those inside it. */
void gs_loops_infer(gs_loops *loops, const gs_sequence *sequence);

#endif
