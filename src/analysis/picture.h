/* One iteration of a replay, for the page. */
#ifndef GS_ANALYSIS_PICTURE_H
#define GS_ANALYSIS_PICTURE_H

#include "findings/rule.h"

/* Marks the candidate's steps, and their operations, as blamed. */
gs_picture gs_picture_draw(gs_arena *arena, const gs_dag *dag, const gs_candidate *candidate);

#endif
