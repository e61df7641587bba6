#include "trial/preload/work.h"

static CUlaunchAttribute *attributes_of(gs_work *work)
{
    return (CUlaunchAttribute *)(work + 1);
}

static void **point_at_arguments(gs_work *work, void **pointers)
{
    char *arguments = (char *)(attributes_of(work) + work->attribute_count);
    for (uint32_t i = 0; i < work->kernel->parameter_count; i++)
        pointers[i] = arguments + work->kernel->parameters[i].offset;
    return pointers;
}

static CUresult send_launch(gs_work *work, CUstream stream)
{
    void *pointers[GS_MOST_PARAMETERS];
    const unsigned *grid = work->grid, *block = work->block;
    point_at_arguments(work, pointers);
    if (!work->attribute_count)
        return gs_real.cuLaunchKernel(work->kernel->handle, grid[0], grid[1], grid[2], block[0],
                                      block[1], block[2], work->shared, stream, pointers, NULL);
    CUlaunchConfig config = {grid[0],
                             grid[1],
                             grid[2],
                             block[0],
                             block[1],
                             block[2],
                             work->shared,
                             stream,
                             attributes_of(work),
                             work->attribute_count};
    return gs_real.cuLaunchKernelEx(&config, work->kernel->handle, pointers, NULL);
}

CUresult gs_work_send(gs_work *work, CUstream stream)
{
    if (work->kind == GS_WORK_LAUNCH)
        return send_launch(work, stream);
    if (work->kind == GS_WORK_COPY)
        return gs_real.cuMemcpyDtoDAsync(work->to, work->from, work->count, stream);
    if (work->element_size == sizeof(uint8_t))
        return gs_real.cuMemsetD8Async(work->to, (uint8_t)work->value, work->count, stream);
    if (work->element_size == sizeof(uint16_t))
        return gs_real.cuMemsetD16Async(work->to, (uint16_t)work->value, work->count, stream);
    return gs_real.cuMemsetD32Async(work->to, work->value, work->count, stream);
}

static CUDA_KERNEL_NODE_PARAMS launch_node(gs_work *work, void **pointers)
{
    const unsigned *grid = work->grid, *block = work->block;
    return (CUDA_KERNEL_NODE_PARAMS){work->kernel->function,
                                     grid[0],
                                     grid[1],
                                     grid[2],
                                     block[0],
                                     block[1],
                                     block[2],
                                     work->shared,
                                     point_at_arguments(work, pointers)};
}

static CUDA_MEMSET_NODE_PARAMS memset_node(const gs_work *work)
{
    return (CUDA_MEMSET_NODE_PARAMS){.dst = work->to,
                                     .value = work->value,
                                     .elementSize = work->element_size,
                                     .width = work->count,
                                     .height = 1};
}

static CUDA_MEMCPY3D copy_node(const gs_work *work)
{
    return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = work->from,
                           .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstDevice = work->to,
                           .WidthInBytes = work->count,
                           .Height = 1,
                           .Depth = 1};
}

CUresult gs_work_add_node(gs_work *work, CUgraph graph, CUcontext context, CUgraphNode *node)
{
    CUgraphNode previous = *node, *after = previous ? &previous : NULL;
    size_t count = previous != NULL;
    if (work->kind == GS_WORK_MEMSET) {
        CUDA_MEMSET_NODE_PARAMS parameters = memset_node(work);
        return gs_real.cuGraphAddMemsetNode(node, graph, after, count, &parameters, context);
    }
    if (work->kind == GS_WORK_COPY) {
        CUDA_MEMCPY3D parameters = copy_node(work);
        return gs_real.cuGraphAddMemcpyNode(node, graph, after, count, &parameters, context);
    }
    void *pointers[GS_MOST_PARAMETERS];
    CUDA_KERNEL_NODE_PARAMS parameters = launch_node(work, pointers);
    CUresult result = gs_real.cuGraphAddKernelNode(node, graph, after, count, &parameters);
    for (unsigned i = 0; result == CUDA_SUCCESS && i < work->attribute_count; i++)
        result = gs_real.cuGraphKernelNodeSetAttribute(*node, attributes_of(work)[i].id,
                                                       &attributes_of(work)[i].value);
    return result;
}

CUresult gs_work_patch_node(gs_work *work, CUgraphExec graph, CUcontext context, CUgraphNode node)
{
    if (work->kind == GS_WORK_MEMSET) {
        CUDA_MEMSET_NODE_PARAMS parameters = memset_node(work);
        return gs_real.cuGraphExecMemsetNodeSetParams(graph, node, &parameters, context);
    }
    if (work->kind == GS_WORK_COPY) {
        CUDA_MEMCPY3D parameters = copy_node(work);
        return gs_real.cuGraphExecMemcpyNodeSetParams(graph, node, &parameters, context);
    }
    void *pointers[GS_MOST_PARAMETERS];
    CUDA_KERNEL_NODE_PARAMS parameters = launch_node(work, pointers);
    return gs_real.cuGraphExecKernelNodeSetParams(graph, node, &parameters);
}
