/* What each operation and call is ordered after, by CUDA's rules for streams and events. */
#ifndef GS_MODEL_ORDER_H
#define GS_MODEL_ORDER_H

#include "trace/trace.h"

typedef enum {
    GS_WAIT_NONE,
    GS_WAIT_SYNC,       /* a sync by name, or the poll that ends a spin */
    GS_WAIT_HIDDEN,     /* any other call that returned only when earlier work ended */
    GS_WAIT_OWN,        /* a copy or memset that waited for itself alone */
    GS_WAIT_QUEUE_FULL, /* for room in the launch queue */
    GS_WAIT_SPIN,       /* a poll that found the work unfinished and was repeated */
} gs_wait_kind;

/* The rest of the call's duration is its own cost. */
typedef struct {
    int64_t ns : 56;
    uint64_t kind : 8; /* gs_wait_kind */
    uint32_t op;       /* the last earlier operation that it waited for, or GS_NONE */
    uint32_t pending;  /* operations launched and not finished when it began */
} gs_wait;

typedef struct {
    int64_t tolerance; /* how far the host's clock and the GPU's disagree */
    uint32_t *blocker; /* for each operation, the last to end of those it is ordered after */
    gs_wait *waits;    /* for each call */
} gs_order;

/* Each wait has its `pending` and the operation that it may have waited for. gs_waits_judge decides
 * whether it did. */
gs_order gs_order_follow(const gs_trace *trace);
void gs_order_free(gs_order *order);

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
