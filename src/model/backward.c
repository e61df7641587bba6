#include "model/backward.h"

gs_backward gs_model_backward(const gs_model *model, uint32_t call)
{
    const gs_tie *tie = gs_ties_of(&model->ties, call);
    return tie ? tie->backward : (gs_backward){GS_NONE, GS_NONE, GS_NONE};
}
