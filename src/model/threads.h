/* The order of calls on each thread, and between threads that hand work to each other. */
#ifndef GS_MODEL_THREADS_H
#define GS_MODEL_THREADS_H

#include "model/model.h"

/* Fills the model's `previous` and `handover`. */
void gs_threads_link(gs_model *model);

#endif
