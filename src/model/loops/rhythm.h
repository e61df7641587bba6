/* Steps that nothing but their timing sets apart. */
#ifndef GS_MODEL_LOOPS_RHYTHM_H
#define GS_MODEL_LOOPS_RHYTHM_H

#include "model/loops/level.h"

/* A model of identical layers that is called again and again makes one even string of calls, but
 * the way back into the model takes longer than that from layer to layer. Returns every nth mark
 * where the level has such a rhythm, and none otherwise. */
gs_indexes gs_level_rhythm(const gs_level *level);

#endif
