/* Divides the window into start-up, loops and stretches that run once. */
#ifndef GS_MODEL_PHASES_H
#define GS_MODEL_PHASES_H

#include "model/model.h"

gs_phases gs_phases_divide(const gs_model *model, const gs_loops *loops);

#endif
