/* Repetitions that are the parts of one piece of work, and so no steps of the program. */
#ifndef GS_MODEL_LOOPS_ONCE_H
#define GS_MODEL_LOOPS_ONCE_H

#include "model/loops/level.h"

/* `layers`, `stages` or `loading` where the level is such; else NULL. `pass_mark` is the token of a
 * loop around it that has too few passes to count, or GS_NONE. */
const char *gs_level_runs_once(const gs_level *level, const gs_loop_evidence *evidence,
                               gs_stretch extent, uint32_t pass_mark);

#endif
