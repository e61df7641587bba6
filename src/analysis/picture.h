/* A stretch of a replay, for the page. */
#ifndef GS_ANALYSIS_PICTURE_H
#define GS_ANALYSIS_PICTURE_H

#include "findings/candidate.h"

/* Marks the candidate's steps, and their operations, as blamed. `length` is the mean time
 * that a speed-up is worked out from, so two pictures have that speed-up's ratio. Where no one
 * iteration can stand for all, it draws several, and is as many times as long. */
gs_picture gs_picture_draw(gs_arena *arena, const gs_dag *dag, const gs_candidate *candidate,
                           int64_t length);

#endif
