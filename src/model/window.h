/* The part of a trace that is analysed, and the holes in it. */
#ifndef GS_MODEL_WINDOW_H
#define GS_MODEL_WINDOW_H

#include "model/model.h"

/* Fills the model's window, its ranges of calls and operations, and its holes. */
int gs_window_select(gs_model *model, gs_error *error);

#endif
