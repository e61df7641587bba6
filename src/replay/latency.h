/* How long operations take to start: after their launch, and after the work ahead of them. */
#ifndef GS_REPLAY_LATENCY_H
#define GS_REPLAY_LATENCY_H

#include "replay/awaits.h"

/* Gives each task the typical latency and gap of all launches like it, never its own; and its
 * own hold, where something outside the DAG held it up. */
void gs_dag_learn_latencies(gs_dag *dag, const gs_dag_index *index);

#endif
