/* Calls that set up or end a context or a module. After an end, handles may mean other things.
 */
#include "trial/preload/calls.h"

#include "trial/preload/graphs.h"
#include "trial/preload/held.h"
#include "trial/preload/laps.h"
#include "trial/preload/pin.h"
#include "trial/preload/process.h"
#include "trial/preload/reuse.h"
#include "trial/preload/settings.h"
#include "trial/preload/visible.h"
#include "trial/preload/waits.h"

/* Its detail is the word that has the flags. */
static CUresult set_flags(gs_entry_call *call)
{
    call->words[call->detail] = gs_settings_context_flags((unsigned)call->words[call->detail]);
    return gs_calls_pass(call);
}

static CUresult load(gs_entry_call *call)
{
    int64_t start = gs_process_now();
    CUresult result = gs_calls_pass(call);
    gs_laps_add_loading(gs_process_now() - start);
    return result;
}

static CUresult unload(gs_entry_call *call)
{
    gs_waits_settle();
    gs_visible_remove_module((const void *)call->words[0]);
    gs_process_lock();
    gs_held_send_all(false);
    gs_graphs_forget();
    gs_kernels_forget();
    gs_process_unlock();
    return gs_calls_pass(call);
}

/* Which context ends, if any, is not known, so all that the experiments hold goes. */
static CUresult end_context(gs_entry_call *call)
{
    gs_waits_settle();
    gs_visible_abandon();
    gs_pin_release();
    gs_reuse_close();
    gs_process_lock();
    gs_waits_forget_streams();
    gs_held_close();
    gs_graphs_forget();
    gs_kernels_forget();
    gs_process_unlock();
    return gs_entry_forward(call);
}

const gs_entry_role gs_context_roles[] = {
    {"cuCtxSetFlags", set_flags, 0},
    {"cuDevicePrimaryCtxSetFlags", set_flags, 1},
    {"cuDevicePrimaryCtxSetFlags_v2", set_flags, 1},
    {"cuCtxCreate_v2", set_flags, 1},
    {"cuCtxCreate_v3", set_flags, 3},
    {"cuCtxCreate_v4", set_flags, 2},
    {"cuModuleLoad*", load},
    {"cuLibraryLoad*", load},
    {"cuModuleUnload*", unload},
    {"cuLibraryUnload*", unload},
    /* A node keeps what was bound when it was made. */
    {"cuTexRefSet*", unload},
    {"cuSurfRefSet*", unload},
    {"cuCtxDestroy*", end_context},
    {"cuCtxDetach*", end_context},
    {"cuGreenCtxDestroy*", end_context},
    {"cuDevicePrimaryCtxRelease*", end_context},
    {"cuDevicePrimaryCtxReset*", end_context},
    {0},
};
