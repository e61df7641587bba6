/* What an idle-gap finding says about the host's time between two calls. */
#ifndef GS_RULES_IDLE_GAP_DESCRIBE_H
#define GS_RULES_IDLE_GAP_DESCRIBE_H

#include "findings/finding.h"

/* For a finding that has its count and is placed at `call`: the calls on both sides, and what the
 * thread did in `gaps`. */
void gs_gaps_describe(gs_finding *finding, gs_arena *arena, const gs_model *model, uint32_t call,
                      const gs_spans *gaps);

#endif
