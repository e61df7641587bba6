/* libgapscope-experiments.so: where it starts, and what surrounds every call. */
#include "trial/preload/calls.h"
#include "trial/preload/laps.h"
#include "trial/preload/places.h"
#include "trial/preload/process.h"
#include "trial/preload/waits.h"

static CUresult run(gs_entry_handler *handler, gs_entry_call *call)
{
    if (gs_process.is_forked || gs_process_is_locked_here())
        return gs_entry_forward(call);
    if (!gs_process.has_begun && handler != gs_calls_find_function)
        gs_process_begin();
    gs_waits_enter_call();
    gs_laps_enter_call();
    CUresult result = handler(call);
    gs_laps_leave_call();
    gs_waits_leave_call();
    return result;
}

__attribute__((constructor)) static void start(void)
{
    static const gs_entry_role *const tables[] = {
        gs_launch_roles,  gs_copy_roles,  gs_sync_roles, gs_memory_roles,
        gs_context_roles, gs_other_roles, NULL};
    if (!gs_process_start())
        return;
    gs_real_find();
    gs_places_start();
    gs_entries_start(tables, run);
}
