/* What set off the calls that PyTorch's autograd engine makes. */
#ifndef GS_MODEL_BACKWARD_H
#define GS_MODEL_BACKWARD_H

#include "model/model.h"

/* Each is GS_NONE where the trace does not show it. Stacks are frames, and have sites. */
typedef struct {
    uint32_t thread;  /* the other thread, which waits in backward() */
    uint32_t stack;   /* of that thread, as far as its call of backward() at least */
    uint32_t forward; /* the stack of the forward operation that this is the gradient of */
} gs_backward;

/* All GS_NONE, and quickly, for a call that is no part of a backward pass. */
gs_backward gs_model_backward(const gs_model *model, uint32_t call);

#endif
