/* Takes the tracer's cost out of a DAG, so that it predicts the program as it normally runs. */
#ifndef GS_REPLAY_UNTRACE_H
#define GS_REPLAY_UNTRACE_H

#include "replay/dag.h"

void gs_dag_untrace(gs_dag *dag, gs_scenario scenario);

#endif
