/* The straggler rule: ranks that wait for the last one to arrive.
 *
 * It alone looks at several processes. Each is reduced to its participants while its model is
 * in memory, and those of all are compared afterwards. */
#ifndef GS_RULES_STRAGGLER_STRAGGLER_H
#define GS_RULES_STRAGGLER_STRAGGLER_H

#include "rules/straggler/participant.h"
#include "rules/straggler/reduction.h"

/* Adds a finding, not yet worded, where participants wait much. Its text goes to `arena`. Returns
 * the participant that they wait for, or NULL where there is no such one. */
const gs_participant *gs_straggler_find(gs_findings *findings, gs_arena *arena,
                                        gs_participants *participants);

#endif
