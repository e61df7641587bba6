/* The loop that --loop names. */
#ifndef GS_MODEL_LOOPS_SPEC_H
#define GS_MODEL_LOOPS_SPEC_H

#include "model/loops/sequence.h"

/* Measured. Fails for a SPEC that is malformed or matches nothing. */
int gs_loop_of_spec(gs_loop *loop, const gs_sequences *sequences, const gs_model *model,
                    gs_error *error);

#endif
