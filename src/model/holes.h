/* The stretches of a trace in which the GPU may have worked unseen. */
#ifndef GS_MODEL_HOLES_H
#define GS_MODEL_HOLES_H

#include "model/model.h"

/* Fills the model's `holes` and `unmatched`. */
void gs_holes_find(gs_model *model);
/* How many of the calls from `first` up to `end` are launches whose work is not in the trace. */
size_t gs_unmatched_between(const gs_model *model, uint32_t first, uint32_t end);

#endif
