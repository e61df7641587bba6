#include "trial/preload/work.h"

#include "util/map.h"

#include <string.h>

enum {
    LONGEST_GRID_SIDE = 65535, /* but for the first */
    CARVEOUT_ATTRIBUTE = 14    /* which older headers lack */
};

/* The bytes that its value takes; 0 for one that can be left out, and -1 for one that no node has.
 */
static int attribute_size(const CUlaunchAttribute *attribute)
{
    switch ((int)attribute->id) {
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: /* it only permits an overlap */
        return 0;
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        return attribute->value.cooperative ? -1 : 0;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        return sizeof attribute->value.clusterDim;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
        return sizeof attribute->value.memSyncDomainMap;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CARVEOUT_ATTRIBUTE:
        return sizeof(int);
    default:
        return -1;
    }
}

static bool pack_attributes(gs_work *work, const gs_launch_request *request)
{
    CUlaunchAttribute *packed = (CUlaunchAttribute *)(work + 1);
    for (unsigned i = 0; i < request->attribute_count; i++) {
        int size = request->attributes ? attribute_size(&request->attributes[i]) : -1;
        if (size < 0 || work->attribute_count == GS_MOST_ATTRIBUTES)
            return false;
        if (!size)
            continue;
        CUlaunchAttribute *copy = memset(&packed[work->attribute_count++], 0, sizeof *copy);
        copy->id = request->attributes[i].id;
        memcpy(&copy->value, &request->attributes[i].value, (size_t)size);
        work->shape = gs_hash_bytes(work->shape, copy, sizeof *copy);
    }
    work->size += work->attribute_count * sizeof *packed;
    return true;
}

static bool pack_arguments(gs_work *work, const gs_launch_request *request)
{
    const gs_known_kernel *kernel = work->kernel;
    uint32_t size = (kernel->argument_size + 7) & ~7U;
    char *packed = memset((char *)work + work->size, 0, size);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const gs_kernel_parameter *parameter = &kernel->parameters[i];
        const void *argument = gs_launch_argument(request, parameter, i);
        if (!argument)
            return false;
        memcpy(packed + parameter->offset, argument, parameter->size);
    }
    work->size += size;
    return true;
}

static uint64_t fold_sides(uint64_t hash, const unsigned *sides)
{
    return gs_hash_fold(gs_hash_fold(hash, (uint64_t)sides[0] << 32 | sides[1]), sides[2]);
}

bool gs_work_pack_launch(gs_work_room *room, const gs_launch_request *request,
                         gs_known_kernel *kernel, uint64_t *form)
{
    const unsigned *grid = request->grid;
    if (!kernel->has_layout || kernel->argument_size > GS_MOST_ARGUMENT_BYTES ||
        grid[0] - 1 >= INT32_MAX || grid[1] - 1 >= LONGEST_GRID_SIDE ||
        grid[2] - 1 >= LONGEST_GRID_SIDE)
        return false;
    gs_work *work = memset(&room->work, 0, sizeof *work);
    work->size = sizeof *work;
    work->shape = gs_hash_fold(gs_hash_fold(0, (uintptr_t)kernel), gs_kernel_settings(kernel));
    work->kernel = kernel;
    memcpy(work->grid, grid, sizeof work->grid);
    memcpy(work->block, request->block, sizeof work->block);
    work->shared = request->shared;
    if (!pack_attributes(work, request) || !pack_arguments(work, request))
        return false;
    *form = gs_hash_fold(fold_sides(work->shape, work->block), work->shared);
    /* A cluster has to divide the grid. */
    if (kernel->has_clusters || work->attribute_count || kernel->settings)
        *form = fold_sides(*form, grid);
    return true;
}

/* A node keeps the allocation that it was made for, so another one makes another shape. */
static bool pack_range(gs_work *work, CUdeviceptr address, size_t bytes)
{
    gs_pointer_facts facts = gs_pointer_examine(address, bytes);
    CUdevice device;
    work->shape = gs_hash_fold(gs_hash_fold(work->shape, facts.buffer), bytes);
    return bytes && facts.is_plain && gs_real.cuCtxGetDevice(&device) == CUDA_SUCCESS &&
           device == facts.device;
}

bool gs_work_pack_memset(gs_work *work, CUdeviceptr to, unsigned value, unsigned element_size,
                         size_t count)
{
    memset(work, 0, sizeof *work);
    work->size = sizeof *work;
    work->kind = GS_WORK_MEMSET;
    work->shape = element_size;
    work->to = to;
    work->count = count;
    work->value = value & UINT32_MAX >> 8 * (sizeof value - element_size);
    work->element_size = element_size;
    return to % element_size == 0 && count <= INT32_MAX &&
           pack_range(work, to, count * element_size);
}

bool gs_work_pack_copy(gs_work *work, CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
    memset(work, 0, sizeof *work);
    work->size = sizeof *work;
    work->kind = GS_WORK_COPY;
    work->to = to;
    work->from = from;
    work->count = bytes;
    return bytes <= INT32_MAX && pack_range(work, to, bytes) && pack_range(work, from, bytes);
}
