#include "model/holds.h"

#include "model/thresholds.h"

#include <string.h>

static gs_hold_kind kind_of(const gs_api *api)
{
    if (api->class == GS_API_HOST_FUNCTION)
        return GS_HOLD_HOST_FUNCTION;
    bool waits = api->class == GS_API_OTHER &&
                 (strstr(api->name, "WaitExternalSemaphores") ||
                  strstr(api->name, "StreamWaitValue") || strstr(api->name, "StreamBatchMemOp"));
    return waits ? GS_HOLD_SEMAPHORE : GS_HOLD_NONE;
}

gs_hold_cause gs_hold_queued(const gs_model *model, uint32_t call, uint32_t stream)
{
    const gs_trace *trace = model->trace;
    for (int looked = 0; call != GS_NONE && looked < GS_FARTHEST_LOOK; looked++) {
        call = gs_threads_previous(&model->threads, call);
        if (call == GS_NONE)
            break;
        const gs_call *earlier = &trace->calls.at[call];
        gs_hold_kind kind = kind_of(gs_call_api(trace, earlier));
        if (kind != GS_HOLD_NONE)
            return (gs_hold_cause){kind, call};
        if (earlier->op != GS_NONE &&
            (stream == GS_NONE || trace->ops.at[earlier->op].stream == stream))
            break;
    }
    return (gs_hold_cause){GS_HOLD_UNEXPLAINED, GS_NONE};
}

/* Contexts take turns on a GPU, so the last work to end before the operation tells. */
static bool waited_for_other_context(const gs_trace *trace, uint32_t index, int64_t ready)
{
    const gs_op *op = &trace->ops.at[index];
    const gs_op *last = NULL;
    for (uint32_t i = index; i-- > 0 && index - i <= GS_FARTHEST_LOOK;) {
        const gs_op *other = &trace->ops.at[i];
        if (gs_op_device(trace, other) == gs_op_device(trace, op) &&
            (!last || other->end > last->end))
            last = other;
    }
    return last && last->end <= op->start && last->end > ready - GS_LONGEST_SWITCH &&
           trace->streams.at[last->stream].context != trace->streams.at[op->stream].context;
}

gs_hold_cause gs_hold_of_op(const gs_model *model, uint32_t index, int64_t ready)
{
    const gs_op *op = &model->trace->ops.at[index];
    gs_hold_cause cause = gs_hold_queued(model, op->call, op->stream);
    int64_t since = ready - GS_LONGEST_SWITCH;
    if (cause.kind != GS_HOLD_UNEXPLAINED)
        return cause;
    if (gs_model_foreign_until(model, op, since) > since)
        cause.kind = GS_HOLD_OTHER_PROCESS;
    else if (waited_for_other_context(model->trace, index, ready))
        cause.kind = GS_HOLD_OTHER_CONTEXT;
    return cause;
}
