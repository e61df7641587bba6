/* How long operations take to start: after their launch, and after the work ahead of them. */
#ifndef GS_MODEL_REPLAY_LATENCY_H
#define GS_MODEL_REPLAY_LATENCY_H

#include "model/replay/awaits.h"

/* Gives each task the typical latency and gap of all launches like it, never its own. */
void gs_plan_learn_latencies(gs_plan *plan, const gs_plan_index *index);

#endif
