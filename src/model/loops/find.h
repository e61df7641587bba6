/* Puts the loop tree together from inferred, marked and named loops, and chooses the main one. */
#ifndef GS_MODEL_LOOPS_FIND_H
#define GS_MODEL_LOOPS_FIND_H

#include "model/model.h"

/* Loops are found in the whole trace and then cut to the window, so a window of a loop is judged as
 * the loop is. Fails for a --loop that matches nothing; `loops` must be freed even then. */
int gs_loops_find(gs_loops *loops, const gs_model *model, gs_error *error);

#endif
