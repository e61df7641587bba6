/* The barriers of a process with no collectives: the gaps between the calls of its main loop. */
#ifndef GS_RULES_STRAGGLER_HOST_CODE_H
#define GS_RULES_STRAGGLER_HOST_CODE_H

#include "rules/straggler/participant.h"

/* The model has a main loop. */
void gs_host_code_add(gs_participant *participant, const gs_model *model, gs_arena *arena);

#endif
