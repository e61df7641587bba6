/* no-overlap's answer for a GPU that is full: more streams will not help, and the arithmetic. */
#ifndef GS_RULES_NO_OVERLAP_FULL_H
#define GS_RULES_NO_OVERLAP_FULL_H

#include "findings/rule.h"

void gs_no_overlap_observe(const gs_observation *on);

#endif
