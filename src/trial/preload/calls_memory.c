/* Calls that make and free memory, streams and events. */
#include "trial/preload/calls.h"

#include "trial/preload/guard.h"
#include "trial/preload/laps.h"
#include "trial/preload/pin.h"
#include "trial/preload/process.h"
#include "trial/preload/reuse.h"
#include "trial/preload/settings.h"
#include "trial/preload/visible.h"
#include "trial/preload/waits.h"

#define BIT(kind) (1 << (kind))

/* The handle goes where the first word points. */
static CUresult obtain(const gs_entry_call *call, gs_driver_object *object)
{
    uintptr_t *handle = (uintptr_t *)call->words[0];
    size_t *pitch = object->kind == GS_OBJECT_PITCHED ? (size_t *)call->words[1] : &object->pitch;
    object->context = gs_context_current();
    if (handle && pitch && gs_reuse_serve(object)) {
        *handle = object->handle;
        *pitch = object->pitch;
        return CUDA_SUCCESS;
    }
    gs_waits_settle();
    CUresult result = gs_calls_forward(call);
    if (result != CUDA_SUCCESS || !handle || !pitch)
        return result;
    object->handle = *handle;
    object->pitch = *pitch;
    if (object->handle)
        gs_reuse_adopt(object);
    return result;
}

static CUresult obtain_memory(const gs_entry_call *call, gs_driver_object object)
{
    int64_t number = gs_laps_count(GS_COUNTED_ALLOCATIONS);
    CUresult result = obtain(call, &object);
    if (object.handle && object.kind == GS_OBJECT_PINNED)
        gs_visible_add(object.handle, object.size, GS_HINDERED_BY_PINNED, NULL);
    if (object.handle && object.kind == GS_OBJECT_MANAGED)
        gs_visible_add(object.handle, object.size, GS_HINDERED_BY_MANAGED, NULL);
    gs_laps_counted(GS_COUNTED_ALLOCATIONS, number, result == CUDA_SUCCESS);
    return result;
}

/* The details of these are kinds of object. */
static CUresult allocate(gs_entry_call *call)
{
    return obtain_memory(call, (gs_driver_object){call->detail, .size = call->words[1]});
}

static CUresult allocate_with_flags(gs_entry_call *call)
{
    return obtain_memory(call, (gs_driver_object){call->detail, .size = call->words[1],
                                                  .options = (unsigned)call->words[2]});
}

static CUresult allocate_pitched(gs_entry_call *call)
{
    const uintptr_t *w = call->words;
    return obtain_memory(call, (gs_driver_object){GS_OBJECT_PITCHED, .size = w[2] * w[3],
                                                  .options = w[2] << 8 | (uint8_t)w[4]});
}

/* Its detail says whether it has a priority. */
static CUresult create_stream(gs_entry_call *call)
{
    uint64_t priority = call->detail ? (unsigned)call->words[2] : 0;
    return obtain(call, &(gs_driver_object){GS_OBJECT_STREAM,
                                            .options = priority << 32 | (unsigned)call->words[1]});
}

static CUresult create_event(gs_entry_call *call)
{
    call->words[1] = gs_settings_event_flags((unsigned)call->words[1]);
    if (call->words[1] & CU_EVENT_INTERPROCESS)
        return gs_calls_pass(call);
    return obtain(call, &(gs_driver_object){GS_OBJECT_EVENT, .options = call->words[1]});
}

/* Its detail has a bit for each kind of object that it takes. */
static CUresult release(gs_entry_call *call)
{
    CUresult result;
    if (call->detail & BIT(GS_OBJECT_DEVICE))
        gs_guard_lift_all();
    if (gs_reuse_keep(call->words[0], (unsigned)call->detail, &result))
        return result;
    if (call->detail & BIT(GS_OBJECT_STREAM)) {
        gs_process_lock();
        gs_waits_forget_streams();
        gs_process_unlock();
    }
    gs_waits_settle();
    gs_visible_remove(call->words[0]);
    return gs_calls_forward(call);
}

/* Its detail is the word that has the pool, or 0. */
static CUresult allocate_in_order(gs_entry_call *call)
{
    gs_settings_keep_pool(call->detail ? (CUmemoryPool)call->words[call->detail] : NULL);
    bool counts = !gs_process.captures;
    int64_t number = counts ? gs_laps_count(GS_COUNTED_ALLOCATIONS) : 0;
    CUresult result = gs_calls_pass(call);
    if (counts)
        gs_laps_counted(GS_COUNTED_ALLOCATIONS, number, result == CUDA_SUCCESS);
    return result;
}

/* Its detail is the word that has the handle. */
static CUresult change_object(gs_entry_call *call)
{
    gs_reuse_disown(call->words[call->detail]);
    return gs_calls_pass(call);
}

static CUresult register_memory(gs_entry_call *call)
{
    gs_pin_release();
    CUresult result = gs_calls_pass(call);
    if (result == CUDA_SUCCESS)
        gs_visible_add(call->words[0], call->words[1], GS_HINDERED_BY_PINNED, NULL);
    return result;
}

/* A __managed__ variable is visible with no allocation. The runtime asks for its address as it
 * loads the module. */
static CUresult find_variable(gs_entry_call *call)
{
    size_t size = 0;
    const CUdeviceptr *address = (const void *)call->words[0];
    if (address && !call->words[1])
        call->words[1] = (uintptr_t)&size;
    CUresult result = gs_calls_forward(call);
    if (result == CUDA_SUCCESS && address &&
        (call->detail || gs_pointer_examine(*address, 1).is_managed)) {
        gs_waits_settle();
        gs_visible_add(*address, *(const size_t *)call->words[1], GS_HINDERED_BY_MANAGED,
                       (const void *)call->words[2]);
    }
    return result;
}

/* Its detail is what the host or others can see from then on. */
static CUresult show_memory(gs_entry_call *call)
{
    gs_visible_add_lasting(call->detail);
    return gs_calls_pass(call);
}

static CUresult create_physical(gs_entry_call *call)
{
    const CUmemAllocationProp *wanted = (const void *)call->words[2];
    if (wanted && wanted->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        gs_visible_add_lasting(GS_HINDERED_BY_PINNED);
    return gs_calls_pass(call);
}

static CUresult create_pool(gs_entry_call *call)
{
    const CUmemPoolProps *wanted = (const void *)call->words[1];
    if (wanted && (wanted->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
                   wanted->allocType != CU_MEM_ALLOCATION_TYPE_PINNED))
        gs_visible_add_lasting(GS_HINDERED_BY_PINNED);
    return gs_calls_pass(call);
}

static CUresult destroy_pool(gs_entry_call *call)
{
    gs_settings_forget_pool((CUmemoryPool)call->words[0]);
    return gs_calls_pass(call);
}

/* What is kept is as good as free: a request that needs it gets it. */
static CUresult tell_free_memory(gs_entry_call *call)
{
    CUresult result = gs_calls_pass(call);
    if (result == CUDA_SUCCESS && call->words[0])
        *(size_t *)call->words[0] += gs_reuse_kept_device_bytes();
    return result;
}

const gs_entry_role gs_memory_roles[] = {
    {"cuMemAlloc_v2", allocate, GS_OBJECT_DEVICE},
    {"cuMemAllocHost_v2", allocate, GS_OBJECT_PINNED},
    {"cuMemHostAlloc", allocate_with_flags, GS_OBJECT_PINNED},
    {"cuMemAllocManaged", allocate_with_flags, GS_OBJECT_MANAGED},
    {"cuMemAllocPitch_v2", allocate_pitched},
    {"cuMemAllocAsync", allocate_in_order},
    {"cuMemAllocFromPoolAsync", allocate_in_order, 2},
    {"cuStreamCreate", create_stream, false},
    {"cuStreamCreateWithPriority", create_stream, true},
    {"cuEventCreate", create_event},
    {"cuMemFree_v2", release,
     BIT(GS_OBJECT_DEVICE) | BIT(GS_OBJECT_PITCHED) | BIT(GS_OBJECT_MANAGED)},
    {"cuMemFreeHost", release, BIT(GS_OBJECT_PINNED)},
    {"cuMemHostUnregister", release},
    {"cuStreamDestroy_v2", release, BIT(GS_OBJECT_STREAM)},
    {"cuEventDestroy_v2", release, BIT(GS_OBJECT_EVENT)},
    {"cuMemHostRegister_v2", register_memory},
    {"cuLibraryGetManaged", find_variable, true},
    {"cuLibraryGetGlobal", find_variable, false},
    {"cuModuleGetGlobal_v2", find_variable, false},
    {"cuMemCreate", create_physical},
    {"cuMemPoolCreate", create_pool},
    {"cuMemPoolDestroy", destroy_pool},
    {"cuMemGetInfo_v2", tell_free_memory},

    {"cuMemFree*", change_object},
    {"cuStreamDestroy*", change_object},
    {"cuEventDestroy*", change_object},
    {"cuStreamSetAttribute*", change_object},
    {"cuStreamCopyAttributes*", change_object},
    {"cuStreamAttachMemAsync*", change_object, 1},
    {"cuMemAdvise*", change_object},

    /* Versions of the calls above whose arguments are not known, and other ways to such memory. */
    {"cuMemAllocHost*", show_memory, GS_HINDERED_BY_PINNED},
    {"cuMemHostAlloc*", show_memory, GS_HINDERED_BY_PINNED},
    {"cuMemHostRegister*", show_memory, GS_HINDERED_BY_PINNED},
    {"cuMemCreate*", show_memory, GS_HINDERED_BY_PINNED},
    {"cuMemPoolCreate*", show_memory, GS_HINDERED_BY_PINNED},
    {"cuMemGetDefaultMemPool*", show_memory, GS_HINDERED_BY_PINNED},
    {"cuMemGetMemPool*", show_memory, GS_HINDERED_BY_PINNED},
    {"cuMemAllocManaged*", show_memory, GS_HINDERED_BY_MANAGED},
    {"cuLibraryGetManaged*", show_memory, GS_HINDERED_BY_MANAGED},
    {"cuIpc*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuMemExport*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuMemImport*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuMemPoolExport*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuMemPoolImport*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuMemGetHandleForAddressRange*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuPointerSetAttribute*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuImportExternal*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuGraphics*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuMulticast*", show_memory, GS_HINDERED_BY_SHARING},
    {"cuCtxEnablePeerAccess*", show_memory, GS_HINDERED_BY_SHARING},
    {0},
};
