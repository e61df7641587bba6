/* The time that threads spend once only: creating contexts, loading and compiling. */
#ifndef GS_MODEL_FIRST_USE_H
#define GS_MODEL_FIRST_USE_H

#include "model/model.h"

/* Other profilers seldom record that time, so for their traces this adds the calls that look like
 * it to the model's `first_use`. Needs the waits. */
void gs_first_use_infer(gs_model *model);

/* What is loaded or compiled anew in most iterations of the main loop is no first use. This takes
 * it out of `first_use` again. Needs the loops. */
void gs_first_use_prune(gs_model *model);

#endif
