#include "trial/preload/calls.h"

#include "trial/preload/digests.h"
#include "trial/preload/guard.h"
#include "trial/preload/held.h"
#include "trial/preload/laps.h"
#include "trial/preload/pin.h"
#include "trial/preload/process.h"
#include "trial/preload/visible.h"
#include "trial/preload/waits.h"

/* A role's detail. The low bits hold the size of a memset's element. */
enum {
    ELEMENT_SIZE = 7,
    ASYNC = 1 << 3,
    FROM_HOST = 1 << 4,
    TO_HOST = 1 << 5,
    UNIFIED = 1 << 6 /* the addresses tell */
};

static gs_issue begin(const gs_entry_call *call, int stream_word)
{
    return gs_issue_begin(call, call->detail & ASYNC ? (CUstream)call->words[stream_word] : NULL,
                          GS_COUNTED_COPIES);
}

static bool may_hold(const gs_issue *issue)
{
    if (!gs_process.runs[GS_EXPERIMENT_GRAPH] || gs_process.captures)
        return false;
    gs_process_lock();
    bool is_known = gs_held_knows(&issue->stream);
    gs_process_unlock();
    return is_known;
}

/* Work on a buffer that is new in every iteration would keep the launches around it out of a graph.
 */
static bool hold(const gs_issue *issue, const gs_work *work)
{
    gs_process_lock();
    bool is_known = gs_form_is_proven(work->shape);
    bool held = is_known && gs_issue_hold(issue, work, NULL);
    if (!is_known)
        gs_form_prove(work->shape);
    gs_process_unlock();
    return held;
}

static CUresult set_memory(gs_entry_call *call)
{
    const uintptr_t *w = call->words;
    gs_issue issue = begin(call, 3);
    gs_work work;
    bool held =
        may_hold(&issue) &&
        gs_work_pack_memset(&work, w[0], (unsigned)w[1], call->detail & ELEMENT_SIZE, w[2]) &&
        hold(&issue, &work);
    return gs_issue_end(&issue, held ? CUDA_SUCCESS : gs_issue_plainly(&issue, call, false));
}

static bool is_on_host(CUdeviceptr address)
{
    gs_pointer_facts facts = gs_pointer_examine(address, 1);
    return !facts.is_managed && (!facts.type || facts.type == CU_MEMORYTYPE_HOST);
}

/* A download to pageable memory has arrived when its call returns. */
static void digest(const gs_issue *issue, const gs_host_rows *rows, bool is_async)
{
    if (issue->is_captured) {
        gs_process_lock();
        gs_visible_expose(rows->address);
        gs_process_unlock();
    } else if (is_async && gs_pointer_examine(rows->address, 1).type) {
        gs_digests_add_rows_later(rows, issue->stream.handle);
    } else {
        gs_digests_add_rows(rows);
    }
}

/* `rows` are the host's side. */
static CUresult copy_with_host(const gs_entry_call *call, const gs_issue *issue,
                               const gs_host_rows *rows, bool is_download)
{
    bool is_async = call->detail & ASYNC, checks = gs_process.orders.checks;
    size_t size =
        (rows->depth - 1) * rows->slice_pitch + (rows->height - 1) * rows->pitch + rows->width;
    bool is_pinned_here = rows->depth && rows->height && gs_pin_prepare(rows->address, size);
    gs_guard_lift(is_async ? rows->address : 0, is_async ? size : UINTPTR_MAX);
    bool drains = is_download && !is_async;
    uint64_t begun = drains ? gs_waits_begin(&issue->stream) : 0;
    CUresult result = drains ? gs_calls_forward(call) : gs_issue_plainly(issue, call, is_download);
    if (result != CUDA_SUCCESS)
        return result;
    if (drains)
        gs_waits_end(&issue->stream, begun);
    bool guards = checks && is_pinned_here && is_async && !issue->is_captured;
    if (guards)
        result = gs_real.cuStreamSynchronize(issue->stream.handle);
    if (checks && is_download)
        digest(issue, rows, is_async && !guards);
    if (guards)
        gs_guard_set(rows->address, size, !is_download);
    return result;
}

static CUresult copy(gs_entry_call *call)
{
    uintptr_t to = call->words[0], from = call->words[1], size = call->words[2];
    gs_issue issue = begin(call, 3);
    /* The plain runs that are timed ask the driver nothing. */
    bool asks = call->detail & UNIFIED &&
                (gs_process.defers || gs_process.orders.checks || gs_process.orders.place_count);
    bool is_download = call->detail & TO_HOST || (asks && is_on_host(to));
    if (is_download || call->detail & FROM_HOST || (asks && is_on_host(from))) {
        gs_host_rows rows = {is_download ? to : from, size, 1, 1};
        return gs_issue_end(&issue, copy_with_host(call, &issue, &rows, is_download));
    }
    gs_work work;
    bool held = may_hold(&issue) && gs_work_pack_copy(&work, to, from, size) && hold(&issue, &work);
    return gs_issue_end(&issue, held ? CUDA_SUCCESS : gs_issue_plainly(&issue, call, false));
}

/* 0 where that end of a copy is not the host's. */
static uintptr_t host_end(CUmemorytype type, const void *host, CUdeviceptr device)
{
    if (type == CU_MEMORYTYPE_UNIFIED)
        return is_on_host(device) ? device : 0;
    return type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : 0;
}

static CUresult copy_box(gs_entry_call *call, const CUDA_MEMCPY3D *box)
{
    gs_issue issue = begin(call, 1);
    uintptr_t to = host_end(box->dstMemoryType, box->dstHost, box->dstDevice);
    uintptr_t from = host_end(box->srcMemoryType, box->srcHost, box->srcDevice);
    if (!to && !from)
        return gs_issue_end(&issue, gs_issue_plainly(&issue, call, false));
    gs_host_rows rows = {.width = box->WidthInBytes, .height = box->Height, .depth = box->Depth};
    rows.pitch = to ? box->dstPitch : box->srcPitch;
    rows.slice_pitch = rows.pitch * (to ? box->dstHeight : box->srcHeight);
    rows.address =
        to ? to + box->dstXInBytes + box->dstY * rows.pitch + box->dstZ * rows.slice_pitch
           : from + box->srcXInBytes + box->srcY * rows.pitch + box->srcZ * rows.slice_pitch;
    return gs_issue_end(&issue, copy_with_host(call, &issue, &rows, to != 0));
}

static CUresult copy_3d(gs_entry_call *call)
{
    return call->words[0] ? copy_box(call, (const void *)call->words[0]) : gs_calls_pass(call);
}

static CUresult copy_2d(gs_entry_call *call)
{
    const CUDA_MEMCPY2D *plane = (const void *)call->words[0];
    if (!plane)
        return gs_calls_pass(call);
    return copy_box(call, &(CUDA_MEMCPY3D){.srcXInBytes = plane->srcXInBytes,
                                           .srcY = plane->srcY,
                                           .srcMemoryType = plane->srcMemoryType,
                                           .srcHost = plane->srcHost,
                                           .srcDevice = plane->srcDevice,
                                           .srcPitch = plane->srcPitch,
                                           .dstXInBytes = plane->dstXInBytes,
                                           .dstY = plane->dstY,
                                           .dstMemoryType = plane->dstMemoryType,
                                           .dstHost = plane->dstHost,
                                           .dstDevice = plane->dstDevice,
                                           .dstPitch = plane->dstPitch,
                                           .WidthInBytes = plane->WidthInBytes,
                                           .Height = plane->Height,
                                           .Depth = 1});
}

static CUresult copy_from_array(gs_entry_call *call)
{
    gs_issue issue = begin(call, 4);
    gs_host_rows rows = {call->words[0], call->words[3], 1, 1};
    return gs_issue_end(&issue, copy_with_host(call, &issue, &rows, true));
}

/* Its detail is the word that has the stream. */
static CUresult copy_batch(gs_entry_call *call)
{
    gs_issue issue = gs_issue_begin(call, (CUstream)call->words[call->detail], GS_COUNTED_COPIES);
    const CUdeviceptr *targets = (const void *)call->words[0];
    const size_t *sizes = (const void *)call->words[2];
    gs_guard_lift_all();
    CUresult result = gs_issue_plainly(&issue, call, true);
    for (size_t i = 0; result == CUDA_SUCCESS && gs_process.orders.checks && i < call->words[3];
         i++)
        if (is_on_host(targets[i]))
            gs_digests_add_rows_later(&(gs_host_rows){targets[i], sizes[i], 1, 1},
                                      issue.stream.handle);
    return gs_issue_end(&issue, result);
}

/* Of arguments that are not known. Its detail says whether it may write to the host. */
static CUresult copy_somehow(gs_entry_call *call)
{
    bool counts = !gs_process.captures;
    int64_t number = counts ? gs_laps_count(GS_COUNTED_COPIES) : 0;
    if (call->detail)
        gs_visible_expose_all();
    CUresult result = call->detail ? gs_calls_pass_unknown(call) : gs_calls_pass(call);
    if (counts)
        gs_laps_counted(GS_COUNTED_COPIES, number, result == CUDA_SUCCESS);
    return gs_process_report(result);
}

const gs_entry_role gs_copy_roles[] = {
    {"cuMemsetD8_v2", set_memory, 1},
    {"cuMemsetD16_v2", set_memory, 2},
    {"cuMemsetD32_v2", set_memory, 4},
    {"cuMemsetD8Async", set_memory, ASYNC | 1},
    {"cuMemsetD16Async", set_memory, ASYNC | 2},
    {"cuMemsetD32Async", set_memory, ASYNC | 4},
    {"cuMemcpy", copy, UNIFIED},
    {"cuMemcpyAsync", copy, ASYNC | UNIFIED},
    {"cuMemcpyHtoD_v2", copy, FROM_HOST},
    {"cuMemcpyHtoDAsync_v2", copy, ASYNC | FROM_HOST},
    {"cuMemcpyDtoH_v2", copy, TO_HOST},
    {"cuMemcpyDtoHAsync_v2", copy, ASYNC | TO_HOST},
    {"cuMemcpyDtoD_v2", copy},
    {"cuMemcpyDtoDAsync_v2", copy, ASYNC},
    {"cuMemcpy2D_v2", copy_2d},
    {"cuMemcpy2DUnaligned_v2", copy_2d},
    {"cuMemcpy2DAsync_v2", copy_2d, ASYNC},
    {"cuMemcpy3D_v2", copy_3d},
    {"cuMemcpy3DAsync_v2", copy_3d, ASYNC},
    {"cuMemcpyAtoH_v2", copy_from_array},
    {"cuMemcpyAtoHAsync_v2", copy_from_array, ASYNC},
    {"cuMemcpyBatchAsync", copy_batch, 8},
    {"cuMemcpyBatchAsync_v2", copy_batch, 7},
    {"cuMemcpy*", copy_somehow, true},
    {"cuMemset*", copy_somehow, false},
    {0},
};
