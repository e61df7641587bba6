/* The stretches of a trace that are replayed. Each is free of holes, and short enough to be run
 * dozens of times whatever the trace's size. */
#ifndef GS_REPLAY_SLICE_H
#define GS_REPLAY_SLICE_H

#include "model/model.h"

typedef struct {
    gs_span span;
    uint32_t first_call, end_call;
    const gs_loop *loop; /* NULL where it is not whole iterations of a loop */
    size_t first_iteration, iterations;
    double weight; /* how many such stretches it stands for */
} gs_slice;

/* Steady iterations that take about as long as the loop's do on average. */
gs_slice gs_slice_of_loop(const gs_model *model, const gs_loop *loop);
/* The longest part of `span` that has no hole. */
gs_slice gs_slice_of_span(const gs_model *model, gs_span span);

/* For each thread, whether its time is the slice's: those of the loop, or all with no loop. The
 * caller frees it. */
bool *gs_slice_measured_threads(const gs_slice *slice, const gs_model *model);

#endif
