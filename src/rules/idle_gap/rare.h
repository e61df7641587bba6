/* idle-gap, for long pauses that are too rare to be in the iterations that are replayed, such as a
 * checkpoint or the start of an epoch. */
#ifndef GS_RULES_IDLE_GAP_RARE_H
#define GS_RULES_IDLE_GAP_RARE_H

#include "findings/rule.h"

void gs_rare_pauses_observe(const gs_observation *on);

#endif
