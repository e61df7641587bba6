/* From a level's marks to its iterations. */
#ifndef GS_MODEL_LOOPS_CUT_H
#define GS_MODEL_LOOPS_CUT_H

#include "model/loops/level.h"

/* The entries of each whole iteration. With `nested`, all that is no member lies between
 * iterations. Otherwise it is part of them, except where it ends a pass of the loop: the token
 * `pass_mark` (or GS_NONE) does so, and so does a sync that the loop's body does not have. */
gs_stretches gs_level_cut(const gs_level *level, bool nested, uint32_t pass_mark);

#endif
