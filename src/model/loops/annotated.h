/* Loops that the program's annotations point out. */
#ifndef GS_MODEL_LOOPS_ANNOTATED_H
#define GS_MODEL_LOOPS_ANNOTATED_H

#include "model/loops/sequence.h"

/* For each sequence, the best series of ranges that repeat and hold nearly all of its work in their
 * time, measured and weighed; no iterations where there is none. The caller frees all. */
gs_loop *gs_loops_annotated(gs_loops *loops, const gs_sequences *sequences, const gs_model *model);

/* The longest series of ranges with that name, measured; no iterations where there is none. */
gs_loop gs_loop_of_range(const gs_sequences *sequences, const gs_model *model, const char *name);

/* Libraries put ranges around their own calls. */
bool gs_range_is_from_library(const char *name);

/* PyTorch's profiler says what the steps are, however few. */
bool gs_loop_is_profiler_step(const gs_loop *loop);

#endif
