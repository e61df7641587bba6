/* Fits the `graph` experiment to the recorded loop. */
#ifndef GS_TRIAL_GRAPH_FIT_H
#define GS_TRIAL_GRAPH_FIT_H

#include "model/model.h"
#include "trial/plan.h"

/* Whether it launches a kernel, sets memory or copies within the device. */
bool gs_call_fits_in_graph(const gs_trace *trace, const gs_call *call);

/* Sets the period and the length for a graph of those calls. `loop` may be NULL. Returns the time
 * of the host's code for each launch if that is longer than the GPU's work, else 0. The experiment
 * leaves that code to run. */
int64_t gs_graph_fit(gs_experiment *graph, const gs_model *model, const gs_loop *loop,
                     const gs_indexes *calls);

#endif
