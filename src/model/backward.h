/* What set off the calls that PyTorch's autograd engine makes. */
#ifndef GS_MODEL_BACKWARD_H
#define GS_MODEL_BACKWARD_H

#include "model/model.h"

/* All GS_NONE, and quickly, for a call that is no part of a backward pass. */
gs_backward gs_model_backward(const gs_model *model, uint32_t call);

#endif
