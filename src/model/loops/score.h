/* The one score by which repetitions are compared: the levels of a nest, marked steps with
 * inferred ones, and the loops of a program for its main one. */
#ifndef GS_MODEL_LOOPS_SCORE_H
#define GS_MODEL_LOOPS_SCORE_H

#include "model/loops/level.h"

double gs_loop_score(const gs_loop_evidence *evidence);

/* The factor for size: mostly time, since that is what a fix gains, and somewhat calls, since a few
 * long operations need no profiler of gaps. */
double gs_work_size(int64_t time, int64_t calls);

/* The factors that do not depend on its size: for readings of one and the same stretch. */
double gs_loop_fit(const gs_loop_evidence *evidence);

/* What a level's calls show. The rest is left 0, for a measured loop to fill in. */
gs_loop_evidence gs_level_evidence(const gs_level *level);

/* Lists a candidate, while there is room. Returns its index, or GS_NONE. */
uint32_t gs_loops_list(gs_loops *loops, gs_loop_candidate candidate);

/* Records what became of the loop, and empties it. It keeps its place, so indexes stay valid. */
void gs_loops_reject(gs_loops *loops, gs_loop *loop, const char *outcome);

#endif
