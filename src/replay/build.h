/* Turns a slice's calls into steps and their operations into tasks. */
#ifndef GS_REPLAY_BUILD_H
#define GS_REPLAY_BUILD_H

#include "replay/dag.h"

/* False where the slice has no work, most of its operations have no launch, or many launches have
 * no operation. Free it even then. */
bool gs_dag_build(gs_dag *dag, const gs_model *model, gs_slice slice);

#endif
