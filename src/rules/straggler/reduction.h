/* Reduces a process to its participants, which outlast its trace. */
#ifndef GS_RULES_STRAGGLER_REDUCTION_H
#define GS_RULES_STRAGGLER_REDUCTION_H

#include "rules/straggler/participant.h"

/* Adds a process's participants, and fills in the summary's period and collectives. Text goes to
 * `arena`. */
void gs_participants_add(gs_participants *participants, const gs_model *model,
                         gs_process_summary *process, gs_arena *arena);
/* Adds the participant that a summary stands for, where only its totals are known. */
void gs_participants_add_summary(gs_participants *participants, gs_process_summary *process);

#endif
