/* Tells a wait for requests, which come when they will, from other pauses: it has no usual length.
 * Work and fixed sleeps have one, and an occasional stall adds only a second. */
#ifndef GS_MODEL_LOOPS_ARRIVALS_H
#define GS_MODEL_LOOPS_ARRIVALS_H

#include "model/model.h"

/* Needs each iteration's times, one worker after another. */
bool gs_arrivals_are_random(const gs_loop *loop, const gs_model *model);

/* Ranks also wait for each other for uneven times. */
static inline bool gs_arrivals_are_possible(const gs_model *model)
{
    return gs_trace_meta_number(model->trace, "rank", -1) < 0;
}

#endif
