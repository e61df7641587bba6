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

static inline bool gs_api_is_sync(const gs_api *api)
{
    return api->class == GS_API_DEVICE_SYNC || api->class == GS_API_STREAM_SYNC ||
           api->class == GS_API_EVENT_SYNC;
}

#endif
