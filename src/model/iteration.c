#include "model/iteration.h"

#include <stdlib.h>

static uint32_t call_before(const gs_model *model, const gs_loop *loop,
                            const gs_iteration *iteration, uint32_t call)
{
    const gs_trace *trace = model->trace;
    if (!loop->helpers.count && call < trace->calls.count &&
        trace->calls.at[call].thread == gs_iteration_thread(trace, iteration))
        return call > iteration->first_call ? gs_threads_previous(&model->threads, call) : GS_NONE;
    while (call-- > iteration->first_call)
        if (gs_iteration_has_thread(model, loop, iteration, trace->calls.at[call].thread))
            return call;
    return GS_NONE;
}

void gs_iteration_calls(gs_indexes *calls, const gs_model *model, const gs_loop *loop,
                        const gs_iteration *iteration)
{
    calls->count = 0;
    for (uint32_t i = iteration->end_call; (i = call_before(model, loop, iteration, i)) != GS_NONE;)
        GS_PUSH(*calls, i);
    for (size_t i = 0, mirror = calls->count; i + 1 < mirror; i++) {
        uint32_t last = calls->at[--mirror];
        calls->at[mirror] = calls->at[i];
        calls->at[i] = last;
    }
}

gs_indexes gs_iteration_ops(const gs_model *model, const gs_loop *loop,
                            const gs_iteration *iteration)
{
    const gs_trace *trace = model->trace;
    gs_indexes calls = {0};
    gs_indexes ops = {0};
    gs_iteration_calls(&calls, model, loop, iteration);
    GS_EACH(call, calls)
        for (uint32_t op = trace->calls.at[*call].op; op != GS_NONE; op = trace->ops.at[op].next)
            GS_PUSH(ops, op);
    free(calls.at);
    return ops;
}
