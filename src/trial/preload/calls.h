/* What becomes of each of the program's calls: a table of roles for each family. */
#ifndef GS_TRIAL_PRELOAD_CALLS_H
#define GS_TRIAL_PRELOAD_CALLS_H

#include "trial/preload/entries.h"
#include "trial/preload/work.h"

extern const gs_entry_role gs_launch_roles[], gs_copy_roles[], gs_sync_roles[], gs_memory_roles[],
    gs_context_roles[], gs_other_roles[];

/* Calls the driver. If that fails for what an experiment holds, the experiment ends and the call is
 * made again. */
CUresult gs_calls_forward(const gs_entry_call *call);
/* Sends held work, calls the driver, and takes it that the call may have issued any work. */
CUresult gs_calls_pass(gs_entry_call *call);
/* The same for one whose work the host may see. */
CUresult gs_calls_pass_unknown(gs_entry_call *call);

/* cuGetProcAddress, after which a process can still fork children that use CUDA. */
CUresult gs_calls_find_function(gs_entry_call *call);

/* A call that puts work into a stream. */
typedef struct {
    gs_stream_key stream;
    gs_counted counted;
    bool is_captured;
    int64_t number;
} gs_issue;

gs_issue gs_issue_begin(const gs_entry_call *call, CUstream stream, gs_counted counted);
/* For the lock's holder. False if the work has to go out as it is. */
bool gs_issue_hold(const gs_issue *issue, const gs_work *work, const gs_ordered_place *place);
/* Sends held work and then the call itself. Takes the lock. */
CUresult gs_issue_plainly(const gs_issue *issue, const gs_entry_call *call, bool reaches_host);
/* Gives what the program gets. */
CUresult gs_issue_end(const gs_issue *issue, CUresult result);

#endif
