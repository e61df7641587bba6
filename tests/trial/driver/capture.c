/* Capture of streams into a graph, which becomes a chain in the order of the calls. */
#include "tests/trial/driver/sim.h"

static _Thread_local CUstreamCaptureMode thread_mode;
static size_t open_count;

static CUresult invalidate(CUgraph capture, CUresult reason)
{
    capture->invalid = true;
    return reason;
}

CUresult sim_capture(CUstream stream, const operation *work)
{
    CUgraph graph = stream->capture;
    if (graph->invalid)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    sim_add_node(graph, graph->count ? graph->nodes[graph->count - 1] : NULL, work);
    return CUDA_SUCCESS;
}

CUresult sim_refuse_if_capturing(CUstream stream)
{
    return stream->capture ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : CUDA_SUCCESS;
}

static CUgraph capture_tied_to(CUstream stream)
{
    for (size_t i = 0; open_count && stream == LEGACY && i < MOST_STREAMS; i++)
        if (sim_streams[i].capture && !sim_streams[i].flags)
            return sim_streams[i].capture;
    return NULL;
}

CUresult sim_check_implicit_wait(CUstream stream)
{
    CUgraph capture = capture_tied_to(stream);
    return capture ? invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) : CUDA_SUCCESS;
}

CUresult sim_check_unsafe_call(void)
{
    if (!open_count || thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_SUCCESS;
    for (size_t i = 0; i < MOST_STREAMS; i++) {
        CUgraph capture = sim_streams[i].capture;
        if (!capture || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
            continue;
        if (pthread_equal(capture->thread, pthread_self()) ||
            (capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == capture->mode))
            return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return CUDA_SUCCESS;
}

static CUresult begin(CUstream stream, CUstreamCaptureMode mode)
{
    if (stream == LEGACY || stream->capture)
        return stream->capture ? CUDA_ERROR_ILLEGAL_STATE : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    stream->capture = sim_new_graph();
    stream->capture->origin = stream;
    stream->capture->thread = pthread_self();
    stream->capture->mode = mode;
    open_count++;
    return CUDA_SUCCESS;
}

static CUresult end(CUstream stream, CUgraph *graph)
{
    CUgraph capture = stream->capture;
    if (!capture || capture->origin != stream)
        return CUDA_ERROR_ILLEGAL_STATE;
    for (size_t i = 0; i < MOST_STREAMS; i++)
        if (sim_streams[i].capture == capture)
            sim_streams[i].capture = NULL;
    open_count--;
    *graph = capture->invalid ? NULL : capture;
    if (*graph)
        return CUDA_SUCCESS;
    sim_free_graph(capture);
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

static CUresult get_status(CUstream stream, CUstreamCaptureStatus *status)
{
    if (capture_tied_to(stream))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    return ANSWER(status, !stream->capture           ? CU_STREAM_CAPTURE_STATUS_NONE
                          : stream->capture->invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                     : CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

static CUresult exchange(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    return ANSWER(mode, before);
}

TWINS(cuStreamBeginCapture_v2, _ptsz, (CUstream stream, CUstreamCaptureMode mode),
      begin(STREAM(stream), mode))
TWINS(cuStreamEndCapture, _ptsz, (CUstream stream, CUgraph *graph), end(STREAM(stream), graph))
TWINS(cuStreamIsCapturing, _ptsz, (CUstream stream, CUstreamCaptureStatus *status),
      get_status(STREAM(stream), status))
ENTRY_WITHOUT_CONTEXT(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode * mode),
                      exchange(mode))
