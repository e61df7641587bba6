/* One iteration of a replay, for the page. */
#ifndef GS_ANALYSIS_PICTURE_H
#define GS_ANALYSIS_PICTURE_H

#include "findings/candidate.h"

/* Marks the candidate's steps, and their operations, as blamed. It is `length` long: the mean
 * time that a speed-up is worked out from, so two pictures have that speed-up's ratio. */
gs_picture gs_picture_draw(gs_arena *arena, const gs_dag *dag, const gs_candidate *candidate,
                           int64_t length);

#endif
