#include "trial/preload/relay.h"

#include "trial/preload/process.h"

void gs_relay_close(gs_relay *relay)
{
    if (relay->stream)
        gs_real.cuStreamDestroy(relay->stream);
    if (relay->before)
        gs_real.cuEventDestroy(relay->before);
    if (relay->after)
        gs_real.cuEventDestroy(relay->after);
    *relay = (gs_relay){0};
}

/* The stream is a blocking one, so that the legacy stream waits for it as for the thread's own. */
bool gs_relay_prepare(gs_relay *relay)
{
    gs_relay_rejoin(relay);
    if (!relay->stream && (gs_real.cuStreamCreate(&relay->stream, CU_STREAM_DEFAULT) ||
                           gs_real.cuEventCreate(&relay->before, CU_EVENT_DISABLE_TIMING) ||
                           gs_real.cuEventCreate(&relay->after, CU_EVENT_DISABLE_TIMING))) {
        gs_relay_close(relay);
        gs_process_give_up(GS_EXPERIMENT_GRAPH, GS_HINDERED_BY_DRIVER);
        return false;
    }
    return gs_real.cuEventRecord(relay->before, CU_STREAM_PER_THREAD) == CUDA_SUCCESS;
}

void gs_relay_rejoin(gs_relay *relay)
{
    if (relay->is_ahead)
        gs_process_keep_error(gs_real.cuStreamWaitEvent(CU_STREAM_PER_THREAD, relay->after, 0));
    relay->is_ahead = false;
}

CUstream gs_relay_begin(gs_relay *relay)
{
    gs_process_keep_error(gs_real.cuStreamWaitEvent(relay->stream, relay->before, 0));
    return relay->stream;
}

void gs_relay_end(gs_relay *relay)
{
    gs_process_keep_error(gs_real.cuEventRecord(relay->after, relay->stream));
    relay->is_ahead = true;
}

bool gs_relay_is_idle(const gs_relay *relay)
{
    return !relay->is_ahead || gs_real.cuEventQuery(relay->after) == CUDA_SUCCESS;
}
