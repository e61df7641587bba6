/* A server's requests need not make the same calls, so no repetition may mark them. What they have
 * in common is the wait before each. */
#ifndef GS_MODEL_LOOPS_REQUESTS_H
#define GS_MODEL_LOOPS_REQUESTS_H

#include "model/loops/sequence.h"

/* The sequence's requests as a loop. It has no iterations where there are none, or where one of
 * `loops` already has them. */
gs_loop gs_loop_of_requests(gs_loops *loops, const gs_sequence *sequence);

/* Makes one loop of those that serve requests at the same time, on threads with different code. */
void gs_loops_join_endpoints(gs_loops *loops, const gs_model *model);

#endif
