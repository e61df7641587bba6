/* The streams, events, values and semaphores that calls name. */
#include "cupti/facts/reader.h"
#include "cupti/lane.h"

static void name_stream(const gs_driver_call *call, CUstream handle)
{
    call->state->stream = gs_streams_identify(&call->state->streams, handle, call->data->context,
                                              call->is_per_thread);
}

static void stream_is_first(const gs_driver_call *call)
{
    name_stream(call, ((const cuStreamSynchronize_params *)call->parameters)->hStream);
}

static void stream_is_second(const gs_driver_call *call)
{
    name_stream(call, ((const cuEventRecord_params *)call->parameters)->hStream);
}

/* The functions that wait for semaphores and that signal them have their parameters alike. */
static void stream_is_fourth(const gs_driver_call *call)
{
    name_stream(call, ((const cuWaitExternalSemaphoresAsync_params *)call->parameters)->stream);
}

static void put(const gs_driver_call *call, gs_link_row row)
{
    row.correlation = call->data->correlationId;
    if (!row.context)
        row.context = call->data->contextUid;
    gs_lane_put(GS_TABLE_LINKS, &row, sizeof row);
}

static void put_on_stream(const gs_driver_call *call, gs_link_kind kind, uintptr_t event)
{
    gs_stream_id id = call->state->stream;
    put(call, (gs_link_row){0, kind, id.context, id.stream, (int64_t)event});
}

static void read_event_create(const gs_driver_call *call)
{
    const cuEventCreate_params *given = call->parameters;
    put(call, (gs_link_row){.kind = GS_LINK_EVENT_CREATE,
                            .event = (intptr_t)*given->phEvent,
                            .flags = given->Flags});
}

static void read_event_record(const gs_driver_call *call)
{
    const cuEventRecord_params *given = call->parameters;
    put_on_stream(call, GS_LINK_EVENT_RECORD, (uintptr_t)given->hEvent);
}

static void read_stream_wait(const gs_driver_call *call)
{
    const cuStreamWaitEvent_params *given = call->parameters;
    put_on_stream(call, GS_LINK_STREAM_WAIT, (uintptr_t)given->hEvent);
}

static void read_event_sync(const gs_driver_call *call)
{
    const cuEventSynchronize_params *given = call->parameters;
    put(call, (gs_link_row){.kind = GS_LINK_EVENT_SYNC, .event = (intptr_t)given->hEvent});
}

static void read_stream_sync(const gs_driver_call *call)
{
    put_on_stream(call, GS_LINK_STREAM_SYNC, 0);
}

/* The first version has no parameter, and the second may name no context. */
static void read_context_sync(const gs_driver_call *call)
{
    put(call, (gs_link_row){.kind = GS_LINK_CONTEXT_SYNC});
}

static void read_named_context_sync(const gs_driver_call *call)
{
    CUcontext named = *(const CUcontext *)call->parameters;
    uint32_t id = 0;
    if (named && named != call->data->context)
        gs_cupti.GetContextId(named, &id);
    put(call, (gs_link_row){.kind = GS_LINK_CONTEXT_SYNC, .context = id});
}

static void read_value_wait(const gs_driver_call *call)
{
    const cuStreamWaitValue32_v2_params *given = call->parameters;
    put_on_stream(call, GS_LINK_VALUE_WAIT, given->addr);
}

static void read_value_write(const gs_driver_call *call)
{
    const cuStreamWriteValue32_v2_params *given = call->parameters;
    put_on_stream(call, GS_LINK_VALUE_WRITE, given->addr);
}

static void read_value_batch(const gs_driver_call *call)
{
    const cuStreamBatchMemOp_v2_params *given = call->parameters;
    for (unsigned i = 0; i < given->count; i++) {
        const CUstreamBatchMemOpParams *each = &given->paramArray[i];
        if (each->operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
            each->operation == CU_STREAM_MEM_OP_WAIT_VALUE_64)
            put_on_stream(call, GS_LINK_VALUE_WAIT, each->waitValue.address);
        else if (each->operation == CU_STREAM_MEM_OP_WRITE_VALUE_32 ||
                 each->operation == CU_STREAM_MEM_OP_WRITE_VALUE_64)
            put_on_stream(call, GS_LINK_VALUE_WRITE, each->writeValue.address);
    }
}

static void put_semaphores(const gs_driver_call *call, gs_link_kind kind)
{
    const cuWaitExternalSemaphoresAsync_params *given = call->parameters;
    for (unsigned i = 0; i < given->numExtSems; i++)
        put_on_stream(call, kind, (uintptr_t)given->extSemArray[i]);
}

static void read_semaphore_wait(const gs_driver_call *call)
{
    put_semaphores(call, GS_LINK_SEMAPHORE_WAIT);
}

static void read_semaphore_signal(const gs_driver_call *call)
{
    put_semaphores(call, GS_LINK_SEMAPHORE_SIGNAL);
}

static void read_host_function(const gs_driver_call *call)
{
    put_on_stream(call, GS_LINK_HOST_FUNCTION, 0);
}

const gs_fact_reader gs_link_readers[] = {
    {"cuEventCreate", read_event_create},
    {"cuEventRecord", read_event_record, stream_is_second},
    {"cuEventRecordWithFlags", read_event_record, stream_is_second},
    {"cuStreamWaitEvent", read_stream_wait, stream_is_first},
    {"cuEventSynchronize", read_event_sync},
    {"cuEventQuery", read_event_sync},
    {"cuStreamSynchronize", read_stream_sync, stream_is_first},
    {"cuStreamQuery", read_stream_sync, stream_is_first},
    {"cuCtxSynchronize", read_context_sync},
    {"cuCtxSynchronize_v2", read_named_context_sync},
    {"cuStreamWaitValue32", read_value_wait, stream_is_first},
    {"cuStreamWaitValue64", read_value_wait, stream_is_first},
    {"cuStreamWaitValue32_v2", read_value_wait, stream_is_first},
    {"cuStreamWaitValue64_v2", read_value_wait, stream_is_first},
    {"cuStreamWriteValue32", read_value_write, stream_is_first},
    {"cuStreamWriteValue64", read_value_write, stream_is_first},
    {"cuStreamWriteValue32_v2", read_value_write, stream_is_first},
    {"cuStreamWriteValue64_v2", read_value_write, stream_is_first},
    {"cuStreamBatchMemOp", read_value_batch, stream_is_first},
    {"cuStreamBatchMemOp_v2", read_value_batch, stream_is_first},
    {"cuWaitExternalSemaphoresAsync", read_semaphore_wait, stream_is_fourth},
    {"cuSignalExternalSemaphoresAsync", read_semaphore_signal, stream_is_fourth},
    {"cuLaunchHostFunc", read_host_function, stream_is_first},
    {"cuStreamAddCallback", read_host_function, stream_is_first},
    {NULL},
};
