#include "model/backward.h"

gs_backward gs_model_backward(const gs_model *model, uint32_t call)
{
    (void)model;
    (void)call;
    return (gs_backward){GS_NONE, GS_NONE, GS_NONE};
}
