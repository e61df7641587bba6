/* Sums the pieces of a device's idle time. */
#ifndef GS_MODEL_IDLE_SUM_H
#define GS_MODEL_IDLE_SUM_H

#include "model/model.h"

/* Over the window. */
gs_account gs_idle_sum(const gs_model *model, uint32_t device);

#endif
