/* A loop's helper takes turns with its worker at calling CUDA. But a consumer does that too, while
 * its producer is busy with the next item, and is then inside none of the producer's ranges. */
#include "breakdown/patrons.h"

#include "model/host_state.h"
#include "model/iteration.h"

#include <stdlib.h>

/* In a typical iteration, while the helper makes its calls. */
static bool worker_waits(const gs_model *model, const gs_indexes *calls, uint32_t worker,
                         uint32_t helper)
{
    const gs_trace *trace = model->trace;
    gs_span during = {INT64_MAX, 0};
    uint32_t workers_stream = GS_NONE;
    bool shares_stream = false;
    GS_EACH(index, *calls) {
        const gs_call *call = &trace->calls.at[*index];
        if (call->thread == helper)
            during = gs_span_hull(during, (gs_span){call->start, call->end});
        if (call->op != GS_NONE && call->thread == worker)
            workers_stream = trace->ops.at[call->op].stream;
        else if (call->op != GS_NONE && call->thread == helper)
            shares_stream |= trace->ops.at[call->op].stream == workers_stream;
    }
    if (during.start >= during.end)
        return false;
    gs_host_state state = gs_host_state_during(&trace->threads.at[worker], during);
    return state.asleep + (shares_stream ? state.unknown : 0) > state.running;
}

uint32_t *gs_patrons_find(const gs_model *model)
{
    uint32_t *patrons = gs_alloc_indexes(model->trace->threads.count);
    const gs_loop *loop = gs_model_main_loop(model);
    if (!loop || !loop->helpers.count)
        return patrons;
    gs_indexes calls = {0};
    gs_iteration_calls(&calls, model, loop, &loop->iterations.at[loop->typical]);
    GS_EACH(helper, loop->helpers)
        if (worker_waits(model, &calls, loop->workers.at[0], *helper))
            patrons[*helper] = loop->workers.at[0];
    free(calls.at);
    return patrons;
}
