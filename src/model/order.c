#include "model/order.h"

#include "model/thresholds.h"

#include <stdlib.h>

/* More busy streams than this are not searched for each call, which keeps the time linear. */
enum {
    MOST_ACTIVE_STREAMS = 256
};

typedef struct {
    uint32_t tail;           /* the last to end of all that new work is ordered after */
    uint32_t oldest, newest; /* its unfinished operations, as a list through `later` */
    bool active;
} stream_state;

typedef struct {
    uint32_t *blocker;
    const gs_trace *trace;
    stream_state *streams;
    gs_indexes active;  /* the streams with unfinished work */
    uint32_t *later;    /* for each operation */
    uint32_t *recorded; /* for each detail of an event record, the operation it follows */
    uint32_t pending;
    gs_values errors; /* by how much the two clocks contradict each other */
} walk;

static uint32_t last_to_end(const walk *w, uint32_t a, uint32_t b)
{
    if (a == GS_NONE || b == GS_NONE)
        return a == GS_NONE ? b : a;
    return w->trace->ops.at[a].end >= w->trace->ops.at[b].end ? a : b;
}

static void retire(walk *w, int64_t now)
{
    size_t kept = 0;
    GS_EACH(index, w->active) {
        stream_state *stream = &w->streams[*index];
        while (stream->oldest != GS_NONE && w->trace->ops.at[stream->oldest].end <= now) {
            stream->oldest = w->later[stream->oldest];
            w->pending--;
        }
        stream->active = w->trace->ops.at[stream->tail].end > now;
        if (stream->active)
            w->active.at[kept++] = *index;
    }
    w->active.count = kept;
}

static void extend(walk *w, uint32_t index, uint32_t op)
{
    stream_state *stream = &w->streams[index];
    stream->tail = last_to_end(w, stream->tail, op);
    if (stream->tail != GS_NONE && !stream->active && w->active.count < MOST_ACTIVE_STREAMS) {
        stream->active = true;
        GS_PUSH(w->active, index);
    }
}

static uint32_t stream_blocker(const walk *w, uint32_t index)
{
    const gs_stream *streams = w->trace->streams.at;
    uint32_t op = w->streams[index].tail;
    GS_EACH(other, w->active)
        if (gs_streams_ordered(&streams[index], &streams[*other]))
            op = last_to_end(w, op, w->streams[*other].tail);
    return op;
}

static uint32_t event_blocker(const walk *w, const gs_detail *detail)
{
    uint32_t record = w->trace->calls.at[detail->record].detail;
    return record == GS_NONE ? GS_NONE : w->recorded[record];
}

/* With no stream or event to go by: the last stream that ran dry before the call returned. */
static uint32_t last_drained(const walk *w, int64_t by)
{
    uint32_t op = GS_NONE;
    GS_EACH(index, w->active)
        if (w->trace->ops.at[w->streams[*index].tail].end <= by)
            op = last_to_end(w, op, w->streams[*index].tail);
    return op;
}

/* A call that issues nothing waits for a whole device, or for what its legacy stream would. One
 * stream that happened to run dry during it, with others going on, is no wait. */
static uint32_t drained_device(const walk *w, const gs_call *call, bool blocking_streams_only)
{
    int64_t by = call->end + GS_CLOCK_GRAIN;
    uint32_t op = last_drained(w, by);
    GS_EACH(index, w->active) {
        const gs_stream *stream = &w->trace->streams.at[*index];
        if (op != GS_NONE && w->trace->ops.at[w->streams[*index].tail].end > by &&
            stream->device == gs_op_device(w->trace, &w->trace->ops.at[op]) &&
            !(blocking_streams_only && stream->kind == GS_STREAM_NON_BLOCKING))
            return GS_NONE;
    }
    return op;
}

static uint32_t awaited(walk *w, const gs_call *call)
{
    const gs_api *api = gs_call_api(w->trace, call);
    const gs_detail *detail = gs_call_detail(w->trace, call);
    bool asks = gs_api_is_sync(api) || api->class == GS_API_POLL;
    if (call->op != GS_NONE)
        return stream_blocker(w, w->trace->ops.at[call->op].stream);
    if (!asks)
        return drained_device(w, call, api->class == GS_API_COPY || api->class == GS_API_MEMSET);
    if (detail && detail->record != GS_NONE)
        return event_blocker(w, detail);
    if (detail && detail->stream != GS_NONE && api->class != GS_API_EVENT_SYNC &&
        api->class != GS_API_DEVICE_SYNC)
        return stream_blocker(w, detail->stream);
    return last_drained(w, call->end + (api->class == GS_API_POLL ? 0 : GS_NEAR_RETURN));
}

static void enqueue(walk *w, uint32_t op, uint32_t blocker)
{
    uint32_t index = w->trace->ops.at[op].stream;
    stream_state *stream = &w->streams[index];
    w->blocker[op] = blocker;
    extend(w, index, op);
    if (!stream->active)
        return;
    if (stream->oldest == GS_NONE)
        stream->oldest = op;
    else
        w->later[stream->newest] = op;
    stream->newest = op;
    w->pending++;
}

static void issue(walk *w, const gs_call *call)
{
    const gs_op *ops = w->trace->ops.at;
    for (uint32_t op = call->op; op != GS_NONE; op = ops[op].next)
        enqueue(w, op, stream_blocker(w, ops[op].stream));

    const gs_detail *detail = gs_call_detail(w->trace, call);
    if (!detail || detail->stream == GS_NONE)
        return;
    gs_api_class class = gs_call_api(w->trace, call)->class;
    if (class == GS_API_EVENT_RECORD) {
        w->recorded[call->detail] = stream_blocker(w, detail->stream);
        extend(w, detail->stream, w->recorded[call->detail]);
    } else if (class == GS_API_STREAM_WAIT && detail->record != GS_NONE) {
        extend(w, detail->stream, event_blocker(w, detail));
    }
}

static void note_clock_error(walk *w, const gs_call *call, uint32_t op)
{
    int64_t error = 0;
    if (call->op != GS_NONE)
        error = call->start - w->trace->ops.at[call->op].start;
    else if (op != GS_NONE && gs_api_is_sync(gs_call_api(w->trace, call)))
        error = w->trace->ops.at[op].end - call->end;
    if (error > 0 && error <= GS_LARGEST_SKEW)
        GS_PUSH(w->errors, error);
}

gs_order gs_order_follow(const gs_trace *trace)
{
    gs_order order = {.blocker = gs_alloc_indexes(trace->ops.count),
                      .waits = gs_alloc(trace->calls.count, sizeof *order.waits)};
    walk w = {.blocker = order.blocker,
              .trace = trace,
              .streams = gs_alloc(trace->streams.count, sizeof *w.streams),
              .later = gs_alloc_indexes(trace->ops.count),
              .recorded = gs_alloc_indexes(trace->details.count)};
    for (size_t i = 0; i < trace->streams.count; i++)
        w.streams[i] = (stream_state){GS_NONE, GS_NONE, GS_NONE, false};

    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const gs_call *call = &trace->calls.at[i];
        retire(&w, call->start);
        order.waits[i] = (gs_wait){.op = awaited(&w, call), .pending = w.pending};
        note_clock_error(&w, call, order.waits[i].op);
        issue(&w, call);
    }
    order.tolerance = GS_CLOCK_GRAIN + gs_values_quantile(&w.errors, 0.99, 0);

    free(w.errors.at);
    free(w.active.at);
    free(w.recorded);
    free(w.later);
    free(w.streams);
    return order;
}

void gs_order_free(gs_order *order)
{
    free(order->blocker);
    free(order->waits);
}
