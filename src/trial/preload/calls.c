#include "trial/preload/calls.h"

#include "cupti/warning.h"
#include "trial/preload/graphs.h"
#include "trial/preload/guard.h"
#include "trial/preload/held.h"
#include "trial/preload/laps.h"
#include "trial/preload/pin.h"
#include "trial/preload/process.h"
#include "trial/preload/reuse.h"
#include "trial/preload/settings.h"
#include "trial/preload/visible.h"
#include "trial/preload/waits.h"

#include <stdlib.h>

static bool give_up_if(bool held, gs_experiment_kind kind, gs_hindrance why)
{
    if (held)
        gs_process_give_up(kind, why);
    return held;
}

static bool free_memory(void)
{
    gs_process_lock();
    gs_held_send_all(false);
    bool had_graphs = gs_graphs_forget();
    gs_process_unlock();
    bool freed = give_up_if(had_graphs, GS_EXPERIMENT_GRAPH, GS_HINDERED_BY_MEMORY);
    freed |= give_up_if(gs_reuse_release(), GS_EXPERIMENT_REUSE, GS_HINDERED_BY_MEMORY);
    freed |= give_up_if(gs_settings_restore_pools(), GS_EXPERIMENT_SETTINGS, GS_HINDERED_BY_MEMORY);
    return give_up_if(gs_pin_release(), GS_EXPERIMENT_PIN, GS_HINDERED_BY_MEMORY) || freed;
}

CUresult gs_calls_forward(const gs_entry_call *call)
{
    CUresult result = gs_entry_forward(call);
    if (result == CUDA_SUCCESS || gs_process.captures)
        return result;
    bool again = result == CUDA_ERROR_OUT_OF_MEMORY && free_memory();
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
        again = gs_pin_release();
    return again ? gs_entry_forward(call) : result;
}

static void note_work(const gs_stream_key *stream, bool reaches_host)
{
    if (!gs_process.defers)
        return;
    gs_process_lock();
    gs_waits_note_work(stream, reaches_host);
    gs_process_unlock();
}

static CUresult pass(gs_entry_call *call, bool reaches_host)
{
    gs_waits_settle();
    CUresult result = gs_calls_forward(call);
    if (gs_process.defers)
        note_work(&(gs_stream_key){gs_context_current()}, reaches_host);
    return result;
}

CUresult gs_calls_pass(gs_entry_call *call)
{
    return pass(call, false);
}

CUresult gs_calls_pass_unknown(gs_entry_call *call)
{
    gs_guard_lift_all();
    return pass(call, true);
}

/* Calls that come later still, from destructors, go out as they are. */
static void finish(void)
{
    if (gs_process.is_forked || gs_process_is_locked_here())
        return;
    gs_waits_enter_call();
    gs_process.runs[GS_EXPERIMENT_GRAPH] = gs_process.runs[GS_EXPERIMENT_NO_WAIT] = false;
    gs_guard_lift_all();
    gs_waits_settle();
    gs_visible_abandon();
    CUresult result = gs_process_report(CUDA_SUCCESS);
    if (result != CUDA_SUCCESS)
        gs_warn("the program ended before it was told of CUDA error %d, from a launch or wait that "
                "was made late.",
                (int)result);
}

gs_issue gs_issue_begin(const gs_entry_call *call, CUstream stream, gs_counted counted)
{
    /* Handlers run last to first, and the runtime has added its own by now. */
    static atomic_bool will_finish;
    if (!will_finish && !atomic_exchange(&will_finish, true))
        atexit(finish);
    gs_issue issue = {gs_entry_stream(call, stream), counted};
    issue.is_captured = gs_process.captures && gs_stream_is_capturing(issue.stream.handle);
    if (!issue.is_captured)
        issue.number = gs_laps_count(counted);
    return issue;
}

bool gs_issue_hold(const gs_issue *issue, const gs_work *work, const gs_ordered_place *place)
{
    if (gs_waits_are_owed_before(&issue->stream) || !gs_held_take(&issue->stream, work, place))
        return false;
    gs_waits_note_work(&issue->stream, false);
    return true;
}

CUresult gs_issue_plainly(const gs_issue *issue, const gs_entry_call *call, bool reaches_host)
{
    if (reaches_host) {
        gs_waits_settle();
    } else if (gs_process.defers) {
        gs_process_lock();
        gs_waits_pay_before(&issue->stream);
        gs_held_send_all(false);
        gs_process_unlock();
    }
    CUresult result = gs_calls_forward(call);
    if (result == CUDA_SUCCESS && !issue->is_captured)
        note_work(&issue->stream, reaches_host);
    return result;
}

CUresult gs_issue_end(const gs_issue *issue, CUresult result)
{
    if (!issue->is_captured)
        gs_laps_counted(issue->counted, issue->number, result == CUDA_SUCCESS);
    return gs_process_report(result);
}
