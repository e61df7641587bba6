/* Allocations and frees. CUPTI's own records of them crash it on a legal program: one that gives
 * cudaFreeAsync a pointer from cudaMalloc. */
#include "cupti/facts/reader.h"
#include "cupti/facts/regions.h"
#include "cupti/lane.h"
#include "cupti/tracing.h"
#include "util/numbers.h"

/* Looked up before the free, since afterwards another thread may be given its address. */
static _Thread_local gs_region being_freed;

static void record(const gs_driver_call *call, const gs_region *region, bool freed)
{
    gs_allocation_row row = {call->correlation, freed, region->memory,
                             region->is_handle ? 0 : (int64_t)region->address,
                             (int64_t)region->bytes};
    if (gs_tracing_period())
        gs_lane_put(GS_TABLE_ALLOCATIONS, &row, sizeof row);
}

static void allocated(const gs_driver_call *call, gs_region region)
{
    if (!region.address)
        return;
    gs_regions_add(region);
    record(call, &region, false);
}

/* All these take the place for the address first, and the size second. */
static gs_region first_two(const gs_driver_call *call, gs_memory_kind memory)
{
    const cuMemAlloc_v2_params *given = call->parameters;
    return (gs_region){*given->dptr, given->bytesize, memory};
}

static void read_device(const gs_driver_call *call)
{
    allocated(call, first_two(call, GS_MEMORY_DEVICE));
}

static void read_managed(const gs_driver_call *call)
{
    allocated(call, first_two(call, GS_MEMORY_MANAGED));
}

static void read_pinned(const gs_driver_call *call)
{
    allocated(call, first_two(call, GS_MEMORY_PINNED));
}

static void read_registered(const gs_driver_call *call)
{
    const cuMemHostRegister_v2_params *given = call->parameters;
    allocated(call, (gs_region){(uintptr_t)given->p, given->bytesize, GS_MEMORY_PINNED});
}

static void read_pitched(const gs_driver_call *call)
{
    const cuMemAllocPitch_v2_params *given = call->parameters;
    allocated(call, (gs_region){*given->dptr, *given->pPitch * given->Height, GS_MEMORY_DEVICE});
}

static void read_physical(const gs_driver_call *call)
{
    const cuMemCreate_params *given = call->parameters;
    bool is_on_device = given->prop->location.type == CU_MEM_LOCATION_TYPE_DEVICE;
    allocated(call, (gs_region){*given->handle, given->size,
                                is_on_device ? GS_MEMORY_DEVICE : GS_MEMORY_PINNED, true});
}

/* Compressed and planar formats count as a byte for each channel. */
static uint64_t channel_size(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    default:
        return 1;
    }
}

static void array_allocated(const gs_driver_call *call, const void *handle,
                            const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    uint64_t rows = (shape->Height ? shape->Height : 1) * (shape->Depth ? shape->Depth : 1);
    uint64_t bytes = rows * shape->Width * shape->NumChannels * channel_size(shape->Format);
    allocated(call, (gs_region){(uintptr_t)handle, bytes, GS_MEMORY_DEVICE, true});
}

static void read_flat_array(const gs_driver_call *call)
{
    const cuArrayCreate_v2_params *given = call->parameters;
    const CUDA_ARRAY_DESCRIPTOR *flat = given->pAllocateArray;
    array_allocated(call, *given->pHandle,
                    &(CUDA_ARRAY3D_DESCRIPTOR){flat->Width, flat->Height, 0, flat->Format,
                                               flat->NumChannels, 0});
}

static void read_array(const gs_driver_call *call)
{
    const cuArray3DCreate_v2_params *given = call->parameters;
    array_allocated(call, *given->pHandle, given->pAllocateArray);
}

static void read_mipmapped_array(const gs_driver_call *call)
{
    const cuMipmappedArrayCreate_params *given = call->parameters;
    array_allocated(call, *given->pHandle, given->pMipmappedArrayDesc);
}

/* Every function that frees takes the address or the handle first. */
static void before_free(const gs_driver_call *call)
{
    uintptr_t address = ((const cuMemFree_v2_params *)call->parameters)->dptr;
    being_freed = gs_regions_find(address);
    being_freed.address = address;
}

static void read_free(const gs_driver_call *call)
{
    if (!being_freed.address)
        return;
    gs_regions_remove(&being_freed);
    record(call, &being_freed, true);
}

const gs_fact_reader gs_memory_readers[] = {
    {"cuMemAlloc_v2", read_device},
    {"cuMemAllocAsync", read_device},
    {"cuMemAllocFromPoolAsync", read_device},
    {"cuMemAllocPitch_v2", read_pitched},
    {"cuMemAllocManaged", read_managed},
    {"cuMemAllocHost_v2", read_pinned},
    {"cuMemHostAlloc", read_pinned},
    {"cuMemHostRegister_v2", read_registered},
    {"cuMemCreate", read_physical},
    {"cuArrayCreate_v2", read_flat_array},
    {"cuArray3DCreate_v2", read_array},
    {"cuMipmappedArrayCreate", read_mipmapped_array},
    {"cuMemFree_v2", read_free, before_free},
    {"cuMemFreeAsync", read_free, before_free},
    {"cuMemFreeHost", read_free, before_free},
    {"cuMemHostUnregister", read_free, before_free},
    {"cuMemRelease", read_free, before_free},
    {"cuArrayDestroy", read_free, before_free},
    {"cuMipmappedArrayDestroy", read_free, before_free},
    {NULL},
};
