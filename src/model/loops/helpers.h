/* Threads that take turns with a loop's own, as PyTorch's autograd thread does, are part of it. */
#ifndef GS_MODEL_LOOPS_HELPERS_H
#define GS_MODEL_LOOPS_HELPERS_H

#include "model/loops/sequence.h"

/* Gives each outermost loop its helpers, and rejects the helpers' own loops; never `chosen`, which
 * may be NULL. */
void gs_loops_join_helpers(gs_loops *loops, const gs_sequences *sequences, const gs_model *model,
                           const gs_loop *chosen);

#endif
