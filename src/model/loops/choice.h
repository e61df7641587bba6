/* Which of the loops that were found count, and which is the main one. */
#ifndef GS_MODEL_LOOPS_CHOICE_H
#define GS_MODEL_LOOPS_CHOICE_H

#include "model/loops/measure.h"

/* Empties a loop and those inside it. They keep their places, so that indexes stay valid. */
void gs_loops_discard(gs_loops *loops, size_t index);

/* Discards the loops that are start-up or tear-down. NULL where none covers most of the rest. */
const gs_loop *gs_loops_choose_main(gs_loops *loops, const gs_sequence *sequences,
                                    const gs_model *model);

static inline bool gs_loop_is_outermost(const gs_loop *loop)
{
    return loop->iterations.count && loop->parent == GS_NONE;
}

#endif
