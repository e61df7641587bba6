#include "trial/preload/calls.h"

#include "trial/preload/digests.h"
#include "trial/preload/held.h"
#include "trial/preload/places.h"
#include "trial/preload/process.h"
#include "util/map.h"

enum {
    STREAM_WORD = 8,
    /* A kernel that has not come from a place of the plan has its stack read less and less often.
     */
    RAREST_LOOK = 64
};

typedef enum {
    ORDINARY,
    COOPERATIVE
} launch_kind;

static bool hold(const gs_issue *issue, const gs_launch_request *request)
{
    gs_work_room room;
    uint64_t form;
    gs_process_lock();
    gs_known_kernel *kernel = gs_kernels_find(request->handle, issue->stream.context);
    bool held = kernel && (kernel->place || gs_held_knows(&issue->stream)) &&
                gs_work_pack_launch(&room, request, kernel, &form) && gs_form_is_proven(form) &&
                gs_issue_hold(issue, &room.work, kernel->place);
    gs_process_unlock();
    return held;
}

/* Says whether the stack is worth a look. */
static bool prove(gs_known_kernel *kernel, const gs_issue *issue, const gs_launch_request *request)
{
    gs_work_room room;
    uint64_t form, count = kernel->launches++;
    bool packs = gs_work_pack_launch(&room, request, kernel, &form);
    if (packs)
        gs_form_prove(form);
    if (kernel->place)
        gs_process_count_left(GS_EXPERIMENT_GRAPH,
                              !packs                ? GS_HINDERED_BY_DRIVER
                              : gs_process.captures ? GS_HINDERED_BY_CAPTURE
                                                    : GS_HINDERED_BY_VARIETY,
                              !issue->is_captured);
    return !kernel->place && ((count & (count - 1)) == 0 || count % RAREST_LOOK == 0);
}

static void learn(const gs_issue *issue, const gs_launch_request *request, bool proves)
{
    gs_process_lock();
    gs_known_kernel *kernel = gs_kernels_learn(request->handle, issue->stream.context);
    bool looks = kernel && proves && prove(kernel, issue, request);
    gs_process_unlock();
    const gs_ordered_place *place = looks ? gs_places_find(GS_EXPERIMENT_GRAPH) : NULL;
    if (!place)
        return;
    gs_process_lock();
    if ((kernel = gs_kernels_find(request->handle, issue->stream.context)))
        kernel->place = place;
    gs_process_unlock();
}

static void digest(const gs_issue *issue, const gs_launch_request *request)
{
    gs_process_lock();
    gs_known_kernel *kernel = gs_kernels_learn(request->handle, issue->stream.context);
    if (kernel)
        gs_digests_add_launch(kernel, request);
    gs_process_unlock();
}

static CUresult issue_launch(const gs_entry_call *call, const gs_issue *issue,
                             const gs_launch_request *request)
{
    bool may_hold = gs_process.runs[GS_EXPERIMENT_GRAPH] && call->detail == ORDINARY;
    CUresult result = CUDA_SUCCESS;
    if (!may_hold || !hold(issue, request)) {
        result = gs_issue_plainly(issue, call, false);
        if (result == CUDA_SUCCESS && may_hold)
            learn(issue, request, !issue->is_captured);
    }
    if (result == CUDA_SUCCESS && gs_process.orders.checks)
        digest(issue, request);
    return gs_issue_end(issue, result);
}

static CUresult launch(gs_entry_call *call)
{
    const uintptr_t *w = call->words;
    gs_launch_request request = {.handle = (CUfunction)w[0],
                                 .grid = {(unsigned)w[1], (unsigned)w[2], (unsigned)w[3]},
                                 .block = {(unsigned)w[4], (unsigned)w[5], (unsigned)w[6]},
                                 .shared = (unsigned)w[7],
                                 .arguments = (void **)w[9],
                                 .extra = call->detail == ORDINARY ? (void **)w[10] : NULL};
    gs_issue issue = gs_issue_begin(call, (CUstream)w[STREAM_WORD], GS_COUNTED_LAUNCHES);
    return issue_launch(call, &issue, &request);
}

static CUresult launch_configured(gs_entry_call *call)
{
    const CUlaunchConfig *config = (const void *)call->words[0];
    if (!config)
        return gs_calls_pass(call);
    gs_launch_request request = {.handle = (CUfunction)call->words[1],
                                 .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                                 .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                                 .shared = config->sharedMemBytes,
                                 .attributes = config->attrs,
                                 .attribute_count = config->numAttrs,
                                 .arguments = (void **)call->words[2],
                                 .extra = (void **)call->words[3]};
    gs_issue issue = gs_issue_begin(call, config->hStream, GS_COUNTED_LAUNCHES);
    return issue_launch(call, &issue, &request);
}

static CUresult launch_graph(gs_entry_call *call)
{
    gs_issue issue = gs_issue_begin(call, (CUstream)call->words[1], GS_COUNTED_LAUNCHES);
    return gs_issue_end(&issue, gs_issue_plainly(&issue, call, true));
}

/* Libraries do this before every launch, mostly to no effect. Such a call ends no run. */
static CUresult set_attribute(gs_entry_call *call, CUfunction handle, uint64_t setting, int value)
{
    if (!gs_process.runs[GS_EXPERIMENT_GRAPH])
        return gs_calls_forward(call);
    gs_process_lock();
    bool changes = !gs_kernels_have_setting(handle, setting, value);
    if (changes)
        gs_held_send_all(false);
    CUresult result = gs_entry_forward(call);
    if (changes && result == CUDA_SUCCESS)
        gs_kernels_note_setting(handle, setting, value);
    gs_process_unlock();
    return result;
}

static CUresult set_function_attribute(gs_entry_call *call)
{
    const uintptr_t *w = call->words;
    return set_attribute(call, (CUfunction)w[0], (unsigned)w[1], (int)w[2]);
}

static CUresult set_kernel_attribute(gs_entry_call *call)
{
    const uintptr_t *w = call->words;
    return set_attribute(call, (CUfunction)w[2], gs_hash_mix((unsigned)w[0], (unsigned)w[3]),
                         (int)w[1]);
}

const gs_entry_role gs_launch_roles[] = {
    {"cuLaunchKernel", launch, ORDINARY},
    {"cuLaunchCooperativeKernel", launch, COOPERATIVE},
    {"cuLaunchKernelEx", launch_configured, ORDINARY},
    {"cuGraphLaunch", launch_graph},
    {"cuFuncSetAttribute", set_function_attribute},
    {"cuKernelSetAttribute", set_kernel_attribute},
    {0},
};
