/* Streams and events. */
#include "tests/trial/driver/sim.h"

enum {
    MOST_EVENTS = 4096
};

struct CUevent_st {
    bool alive;
    unsigned flags;
    mark point;
    uint64_t captured_in; /* a graph's id */
};

static struct CUevent_st events[MOST_EVENTS];

void sim_reset_streams(void)
{
    for (size_t i = 0; i < MOST_STREAMS; i++)
        sim_streams[i].alive = &sim_streams[i] == LEGACY;
    memset(events, 0, sizeof events);
}

static CUresult create_stream(CUstream *made, unsigned flags, int priority)
{
    if (flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    for (CUstream stream = sim_streams; stream < sim_streams + MOST_STREAMS; stream++) {
        if (stream->alive || stream->first)
            continue;
        stream->alive = true;
        stream->flags = flags;
        stream->priority = priority;
        sim_trace_stream(stream);
        return ANSWER(made, stream);
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUstream sim_stream(CUstream handle, bool per_thread)
{
    static _Thread_local CUstream own;
    static _Thread_local unsigned own_resets;
    if (handle == CU_STREAM_LEGACY || (!handle && !per_thread))
        return LEGACY;
    if (handle && handle != CU_STREAM_PER_THREAD) {
        if (handle <= LEGACY || handle >= sim_streams + MOST_STREAMS || !handle->alive)
            sim_abort("a stream is used that does not exist");
        return handle;
    }
    if ((!own || own_resets != sim_context.resets) && create_stream(&own, 0, 0))
        sim_abort("there are too many streams");
    own_resets = sim_context.resets;
    return own;
}

/* The end of all that an operation sent now would wait for. */
static CUresult mark_end(CUstream stream, mark *end)
{
    TRY(sim_refuse_if_capturing(stream));
    if (stream == LEGACY)
        TRY(sim_send(stream, &(operation){0}, (mark){0}));
    return ANSWER(end, sim_end_of(stream));
}

CUresult sim_synchronize(CUstream stream)
{
    mark end;
    TRY(sim_check_unsafe_call());
    TRY(mark_end(stream, &end));
    return sim_wait(end);
}

static CUresult query(mark point)
{
    TRY(sim_check_unsafe_call());
    return sim_is_reached(point) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult query_stream(CUstream stream)
{
    TRY(sim_refuse_if_capturing(stream));
    return query(sim_end_of(stream));
}

static CUresult create_event(CUevent *made, unsigned flags)
{
    for (CUevent event = events; event < events + MOST_EVENTS; event++) {
        if (event->alive)
            continue;
        *event = (struct CUevent_st){.alive = true, .flags = flags};
        *sim_counter("blocking events") += flags & CU_EVENT_BLOCKING_SYNC;
        return ANSWER(made, event);
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static CUevent existing(CUevent event)
{
    if (event < events || event >= events + MOST_EVENTS || !event->alive)
        sim_abort("an event is used that does not exist");
    return event;
}

static CUresult record(CUevent event, CUstream stream)
{
    event->captured_in = stream->capture ? stream->capture->id : 0;
    if (!stream->capture)
        TRY(sim_send(stream, &(operation){0}, (mark){0}));
    return ANSWER(&event->point, sim_end_of(stream));
}

static CUresult wait_for_event(CUstream stream, CUevent event)
{
    if (!event->captured_in) {
        TRY(sim_refuse_if_capturing(stream));
        return sim_send(stream, &(operation){0}, event->point);
    }
    CUgraph capture = event->point.stream->capture;
    if (!capture || capture->id != event->captured_in)
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(&stream->capture, capture);
}

static CUresult synchronize_event(CUevent event)
{
    TRY(event->captured_in ? CUDA_ERROR_CAPTURED_EVENT : sim_check_unsafe_call());
    return sim_wait(event->point);
}

static CUresult time_between(float *milliseconds, CUevent start, CUevent end)
{
    if (!start->point.stream || !end->point.stream ||
        (start->flags | end->flags) & CU_EVENT_DISABLE_TIMING)
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(query(start->point));
    TRY(query(end->point));
    return ANSWER(milliseconds, 0.001F);
}

static void call_host(const operation *work)
{
    work->host_function(work->data);
}

ENTRY(cuStreamCreate, (CUstream * stream, unsigned flags), create_stream(stream, flags, 0))
ENTRY(cuStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority),
      create_stream(stream, flags, priority))
ENTRY(cuStreamDestroy_v2, (CUstream stream),
      STREAM(stream) == stream ? ANSWER(&stream->alive, false) : CUDA_ERROR_INVALID_HANDLE)
TWINS(cuStreamGetFlags, _ptsz, (CUstream stream, unsigned *flags),
      ANSWER(flags, STREAM(stream)->flags))
TWINS(cuStreamGetPriority, _ptsz, (CUstream stream, int *priority),
      ANSWER(priority, STREAM(stream)->priority))
TWINS(cuStreamGetCtx, _ptsz, (CUstream stream, CUcontext *context), (void)STREAM(stream),
      ANSWER(context, &sim_context))
TWINS(cuStreamSynchronize, _ptsz, (CUstream stream),
      TRACED(cuStreamSynchronize, sim_synchronize(STREAM(stream)), stream))
TWINS(cuStreamQuery, _ptsz, (CUstream stream), query_stream(STREAM(stream)))
TWINS(cuStreamWaitEvent, _ptsz, (CUstream stream, CUevent event, unsigned flags),
      wait_for_event(STREAM(stream), existing(event)))
TWINS(cuLaunchHostFunc, _ptsz, (CUstream stream, CUhostFn function, void *data),
      sim_send(STREAM(stream), &(operation){call_host, .host_function = function, .data = data},
               (mark){0}))
ENTRY(cuEventCreate, (CUevent * event, unsigned flags), create_event(event, flags))
ENTRY(cuEventDestroy_v2, (CUevent event), ANSWER(&existing(event)->alive, false))
TWINS(cuEventRecord, _ptsz, (CUevent event, CUstream stream),
      record(existing(event), STREAM(stream)))
ENTRY(cuEventQuery, (CUevent event),
      existing(event)->captured_in ? CUDA_ERROR_CAPTURED_EVENT : query(event->point))
ENTRY(cuEventSynchronize, (CUevent event), synchronize_event(existing(event)))
ENTRY(cuEventElapsedTime_v2, (float *milliseconds, CUevent start, CUevent end),
      time_between(milliseconds, existing(start), existing(end)))
