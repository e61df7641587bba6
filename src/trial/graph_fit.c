#include "trial/graph_fit.h"

#include "model/iteration.h"
#include "model/thresholds.h"
#include "model/tracer_cost.h"
#include "util/tally.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLED_ITERATIONS = 64,
    SHORTEST_GRAPH = 4,
    LONGEST_GRAPH = 64,
};

/* What the host takes for a launch that is only held, and how long the first of them may wait. */
#define HELD_LAUNCH (GS_US / 2)
#define HOLDING_TIME (100 * GS_US)

bool gs_call_fits_in_graph(const gs_trace *trace, const gs_call *call)
{
    if (call->op == GS_NONE || gs_call_api(trace, call)->class == GS_API_GRAPH_LAUNCH)
        return false;
    const gs_shape_row *shape = gs_op_shape(trace, &trace->ops.at[call->op]);
    return shape->kind != GS_OP_COPY || shape->direction == GS_DEVICE_TO_DEVICE;
}

static int64_t count_on_busiest_stream(const gs_model *model, const gs_indexes *calls)
{
    const gs_trace *trace = model->trace;
    gs_tally streams = {0};
    GS_EACH(index, *calls) {
        const gs_call *call = &trace->calls.at[*index];
        if (gs_call_fits_in_graph(trace, call))
            gs_tally_add(&streams, trace->ops.at[call->op].stream, *index, 1);
    }
    return gs_tally_finish(&streams).total;
}

static uint32_t find_period(const gs_model *model, const gs_loop *loop)
{
    gs_indexes calls = {0};
    gs_iteration_calls(&calls, model, loop, &loop->iterations.at[loop->typical]);
    int64_t period = count_on_busiest_stream(model, &calls);
    int64_t steady = gs_loop_steady_count(loop), samples = gs_min(steady, SAMPLED_ITERATIONS);
    int64_t alike = 0;
    for (int64_t i = 0; i < samples; i++) {
        /* Neighbours in turn, so that a short rhythm cannot hide between the samples. */
        size_t index = loop->warm_up + (size_t)(i / 2 * 2 * steady / samples + i % 2);
        gs_iteration_calls(&calls, model, loop, &loop->iterations.at[index]);
        alike += count_on_busiest_stream(model, &calls) == period;
    }
    free(calls.at);
    return gs_reaches(alike, GS_NEARLY_ALL, samples) ? (uint32_t)period : 0;
}

/* Means for a call that fits in a graph. */
typedef struct {
    int64_t host_code, gpu_work;
} launch_times;

static launch_times time_launches(const gs_model *model, const gs_indexes *calls)
{
    const gs_trace *trace = model->trace;
    launch_times sums = {0};
    int64_t held = 0;
    GS_EACH(index, *calls) {
        const gs_call *call = &trace->calls.at[*index];
        gs_span gap = gs_model_gap(model, *index);
        int64_t untraced = gap.end - gap.start - gs_tracer_cost_of_call(model, *index).before;
        /* A longer gap ends a graph, and is no part of one. */
        sums.host_code += untraced < HOLDING_TIME ? gs_max(0, untraced) : 0;
        if (!gs_call_fits_in_graph(trace, call))
            continue;
        held++;
        sums.gpu_work += trace->ops.at[call->op].end - trace->ops.at[call->op].start;
    }
    return (launch_times){sums.host_code / gs_max(1, held), sums.gpu_work / gs_max(1, held)};
}

/* Each node has to be made, and each graph launched: near the square root of the launches the two
 * balance. An iteration that comes often enough is not divided for that. */
static int64_t length_that_repays(const gs_model *model, const gs_loop *loop, uint32_t period)
{
    const gs_trace *trace = model->trace;
    gs_span span = loop ? loop->span : model->window.span;
    uint32_t launches = gs_trace_find_op(trace, span.end) - gs_trace_find_op(trace, span.start);
    bool repeats = loop && loop->iterations.count >= GS_LONG_RUN;
    return gs_max(lround(sqrt(launches / 2.0)), repeats ? period : 0);
}

int64_t gs_graph_fit(gs_experiment *graph, const gs_model *model, const gs_loop *loop,
                     const gs_indexes *calls)
{
    launch_times each = time_launches(model, calls);
    graph->period = loop ? find_period(model, loop) : 0;
    int64_t held_in_time = HOLDING_TIME / (HELD_LAUNCH + each.host_code);
    graph->length =
        (uint32_t)gs_clamp(gs_min(held_in_time, length_that_repays(model, loop, graph->period)),
                           SHORTEST_GRAPH, LONGEST_GRAPH);
    return each.host_code > each.gpu_work ? each.host_code : 0;
}
