/* The time that threads spend once only: creating contexts, loading and compiling. */
#ifndef GS_MODEL_FIRST_USE_H
#define GS_MODEL_FIRST_USE_H

#include "model/loop.h"
#include "model/order.h"

/* Adds to `first_use`, which has spans for each thread, the calls that load modules and, as other
 * profilers seldom record such time, the calls in their traces that look like it. */
void gs_first_use_infer(gs_spans *first_use, const gs_trace *trace, const gs_wait *waits);

/* What is loaded or compiled anew in most iterations of a loop is no first use. This takes it out
 * of `first_use` again. */
void gs_first_use_prune(gs_spans *first_use, const gs_trace *trace, const gs_loop *loop);

#endif
