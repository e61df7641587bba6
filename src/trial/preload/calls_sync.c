#include "trial/preload/calls.h"

#include "trial/preload/guard.h"
#include "trial/preload/places.h"
#include "trial/preload/process.h"
#include "trial/preload/waits.h"

/* Some hindrances pass with the next real wait, and are no reason to tell the user. */
static bool lasts(gs_hindrance hindrance)
{
    return hindrance >= GS_HINDERED_BY_PINNED && hindrance <= GS_HINDERED_BY_SHARING;
}

static bool put_off(const gs_stream_key *stream)
{
    const gs_ordered_place *place = gs_places_find(GS_EXPERIMENT_NO_WAIT);
    if (!place)
        return false;
    gs_hindrance hindrance = gs_waits_put_off(stream, true, place->independent);
    if (hindrance)
        gs_process_count_left(GS_EXPERIMENT_NO_WAIT, hindrance, 1);
    else
        gs_process_count_changed(GS_EXPERIMENT_NO_WAIT, 1);
    if (lasts(hindrance))
        gs_process_warn(GS_EXPERIMENT_NO_WAIT, hindrance);
    return !hindrance;
}

static CUresult wait_for(const gs_entry_call *call, const gs_stream_key *stream)
{
    if (put_off(stream))
        return gs_process_report(CUDA_SUCCESS);
    uint64_t begun = gs_waits_begin(stream);
    gs_guard_lift_all();
    CUresult result = gs_entry_forward(call);
    if (result == CUDA_SUCCESS)
        gs_waits_end(stream, begun);
    return gs_process_report(result);
}

/* Its detail says whether it names the context. */
static CUresult wait_for_context(gs_entry_call *call)
{
    CUcontext context = call->detail ? (CUcontext)call->words[0] : NULL;
    return wait_for(call, &(gs_stream_key){context ? context : gs_context_current()});
}

static CUresult wait_for_stream(gs_entry_call *call)
{
    gs_stream_key stream = gs_entry_stream(call, (CUstream)call->words[0]);
    return wait_for(call, &stream);
}

/* A poll, or a wait for an event. */
static CUresult observe(gs_entry_call *call)
{
    gs_waits_begin(NULL);
    gs_guard_lift_all();
    return gs_process_report(gs_entry_forward(call));
}

/* The count is raised first, so that no thread holds work after what is sent here. */
static CUresult begin_capture(gs_entry_call *call)
{
    gs_process.captures++;
    gs_waits_settle();
    CUresult result = gs_entry_forward(call);
    if (result != CUDA_SUCCESS)
        gs_process.captures--;
    return result;
}

/* A capture that has failed ends too. */
static CUresult end_capture(gs_entry_call *call)
{
    CUstream stream = gs_entry_stream(call, (CUstream)call->words[0]).handle;
    bool was_capturing = gs_stream_is_capturing(stream);
    gs_waits_settle();
    CUresult result = gs_entry_forward(call);
    if (was_capturing && !gs_stream_is_capturing(stream))
        gs_process.captures--;
    return result;
}

const gs_entry_role gs_sync_roles[] = {
    {"cuCtxSynchronize", wait_for_context, false},
    {"cuCtxSynchronize_v2", wait_for_context, true},
    {"cuStreamSynchronize", wait_for_stream},
    {"cuStreamEndCapture", end_capture},
    {"cuStreamEndCapture*", gs_calls_pass},
    {"cuStreamBeginCapture*", begin_capture},
    {"cuCtxSynchronize*", observe},
    {"cuStreamSynchronize*", observe},
    {"cuStreamQuery*", observe},
    {"cuEventSynchronize*", observe},
    {"cuEventQuery*", observe},
    {0},
};
