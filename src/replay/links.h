/* Orderings between streams that a trace does not name, from how the work ran. */
#ifndef GS_REPLAY_LINKS_H
#define GS_REPLAY_LINKS_H

#include "replay/dag.h"

/* Whether it is a stream wait whose stream or event the trace does not name. */
bool gs_step_waits_for_unknown(const gs_dag *dag, const gs_step *step);
/* After a stream wait whose event is unknown, each stream's next operation follows the work of
 * another stream if it was held up until just that had ended. A wait that held nothing up stays
 * unknown. */
void gs_dag_infer_links(gs_dag *dag);

#endif
