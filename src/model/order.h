/* What each operation and call is ordered after, by CUDA's rules for streams and events. */
#ifndef GS_MODEL_ORDER_H
#define GS_MODEL_ORDER_H

#include "model/model.h"

/* Fills the model's `blocker` and `tolerance`, and in `waits` each call's `pending` and the
 * operation that it may have waited for. gs_waits_find decides whether it did. */
void gs_order_follow(gs_model *model);

/* Whether work in one stream waits for earlier work in another without being told to. */
static inline bool gs_streams_ordered(const gs_stream *a, const gs_stream *b)
{
    return a->context == b->context && a->device == b->device &&
           ((a->kind == GS_STREAM_LEGACY && b->kind == GS_STREAM_BLOCKING) ||
            (b->kind == GS_STREAM_LEGACY && a->kind == GS_STREAM_BLOCKING));
}

/* NULL where the trace has none for the call. */
static inline const gs_detail *gs_call_detail(const gs_trace *trace, const gs_call *call)
{
    return call->detail == GS_NONE ? NULL : &trace->details.at[call->detail];
}

/* Nsight Systems lists the driver's moves of managed pages as copies, which no call launches. */
static inline bool gs_op_is_migration(const gs_trace *trace, const gs_op *op)
{
    const gs_shape_row *shape = gs_op_shape(trace, op);
    return op->call == GS_NONE && shape->kind == GS_OP_COPY && shape->source == GS_MEMORY_MANAGED &&
           shape->destination == GS_MEMORY_MANAGED;
}

static inline bool gs_api_is_sync(const gs_api *api)
{
    return api->class == GS_API_DEVICE_SYNC || api->class == GS_API_STREAM_SYNC ||
           api->class == GS_API_EVENT_SYNC;
}

#endif
