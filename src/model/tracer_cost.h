/* The tracer's share of each call and operation, apart from the delays that the trace records. */
#ifndef GS_MODEL_TRACER_COST_H
#define GS_MODEL_TRACER_COST_H

#include "model/model.h"

typedef struct {
    int64_t inside; /* the call's duration */
    int64_t before; /* the host time that leads up to it */
} gs_tracer_cost;

/* What is left of a time however much seems to be the tracer's. */
static inline int64_t gs_least_untraced(int64_t traced)
{
    return gs_min(traced / 8, 2 * GS_US);
}

gs_tracer_cost gs_tracer_cost_of_call(const gs_model *model, uint32_t index);
/* What timing it added to a kernel's duration, which shows in kernels of many short blocks. */
int64_t gs_tracer_cost_of_kernel(const gs_model *model, uint32_t index);
/* What timing an operation added to its turn on the GPU. */
int64_t gs_tracer_cost_of_turn(const gs_model *model, uint32_t index);
/* All of these and the recorded delays, for the calls from `first` to before `end`. */
double gs_tracer_cost_of_calls(const gs_model *model, uint32_t first, uint32_t end);

#endif
