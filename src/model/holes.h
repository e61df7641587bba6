/* The stretches of a trace in which the GPU may have worked unseen. */
#ifndef GS_MODEL_HOLES_H
#define GS_MODEL_HOLES_H

#include "trace/trace.h"

typedef struct {
    gs_spans spans;       /* merged */
    gs_indexes unmatched; /* launches, in order, whose work is not in the trace */
} gs_holes;

gs_holes gs_holes_find(const gs_trace *trace);
void gs_holes_free(gs_holes *holes);

/* How many of the calls from `first` up to `end` are launches whose work is not in the trace. */
size_t gs_unmatched_between(const gs_holes *holes, uint32_t first, uint32_t end);

#endif
