/* The time in which a program works with the GPU outside its loops. */
#ifndef GS_MODEL_WORKING_H
#define GS_MODEL_WORKING_H

#include "model/model.h"

/* Within the window, merged: its operations, and the time that launching them takes. Host code
 * further from a launch than that is start-up and tear-down. `loops` are merged spans. */
gs_spans gs_working_time(const gs_model *model, const gs_spans *loops);

#endif
