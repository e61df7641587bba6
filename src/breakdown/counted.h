/* What counts as a sync, and as an operation of the window: for the report's totals and the rows
 * that sum to them. */
#ifndef GS_BREAKDOWN_COUNTED_H
#define GS_BREAKDOWN_COUNTED_H

#include "model/model.h"

/* A library function that waits in a copy and then syncs, as PyTorch's .cpu() does, is one sync. */
static inline bool gs_call_is_sync(const gs_model *model, uint32_t call)
{
    gs_wait_kind wait = model->order.waits[call].kind;
    if (!gs_api_is_sync(gs_call_api(model->trace, &model->trace->calls.at[call])))
        return wait == GS_WAIT_SYNC || wait == GS_WAIT_HIDDEN;
    uint32_t before = gs_threads_previous(&model->threads, call);
    return before == GS_NONE || model->order.waits[before].kind != GS_WAIT_HIDDEN ||
           !gs_model_site(model, call)->via ||
           gs_model_site(model, call) != gs_model_site(model, before);
}

static inline bool gs_model_counts_call(const gs_model *model, uint32_t call)
{
    return call >= model->window.first_call && call < model->window.end_call;
}

static inline bool gs_model_counts_op(const gs_model *model, uint32_t op)
{
    uint32_t call = model->trace->ops.at[op].call;
    return op >= model->window.first_op && op < model->window.end_op &&
           (!model->settings->range || call == GS_NONE || gs_model_counts_call(model, call));
}

static inline bool gs_model_counts_untimed(const gs_model *model, const gs_untimed *op)
{
    return (model->window.span.start == 0 && model->window.span.end >= model->trace->length) ||
           gs_model_counts_call(model, op->call);
}

#endif
