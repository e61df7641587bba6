/* The time that threads spend once only: creating contexts, loading and compiling. */
#ifndef GS_MODEL_FIRST_USE_H
#define GS_MODEL_FIRST_USE_H

#include "model/model.h"

/* Adds to the model's `first_use` the calls that load modules and, as other profilers seldom record
 * such time, the calls in their traces that look like it. Needs the waits. */
void gs_first_use_infer(gs_model *model);

/* What is loaded or compiled anew in most iterations of the main loop is no first use. This takes
 * it out of `first_use` again. Needs the loops. */
void gs_first_use_prune(gs_model *model);

#endif
