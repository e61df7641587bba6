/* Folds a sequence into nests of repetitions, and reads each nest at its best level. */
#ifndef GS_MODEL_LOOPS_INFER_H
#define GS_MODEL_LOOPS_INFER_H

#include "model/loops/sequence.h"

/* Adds the sequence's loops, measured and weighed, each before those inside it. */
void gs_loops_infer(gs_loops *loops, const gs_sequence *sequence);

#endif
