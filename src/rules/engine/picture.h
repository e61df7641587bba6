/* One iteration of a replay, for the page. */
#ifndef GS_RULES_ENGINE_PICTURE_H
#define GS_RULES_ENGINE_PICTURE_H

#include "rules/rule.h"

/* Marks the candidate's steps, and their operations, as blamed. */
gs_picture gs_picture_draw(gs_arena *arena, const gs_plan *plan, const gs_candidate *candidate);

#endif
