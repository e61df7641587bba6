/* The barriers of a device that runs NCCL kernels. */
#ifndef GS_RULES_STRAGGLER_COLLECTIVES_H
#define GS_RULES_STRAGGLER_COLLECTIVES_H

#include "rules/straggler/participant.h"

/* For each shape, the hash of its name if it is a collective, else 0. NULL where none is. The
 * caller frees it. */
uint64_t *gs_collective_names(const gs_trace *trace);
/* Gives the participant the device's barriers, and its work. */
void gs_collectives_add(gs_participant *participant, const gs_model *model, uint32_t device,
                        const uint64_t *names, gs_arena *arena);

#endif
