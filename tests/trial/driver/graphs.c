/* Graphs whose nodes each follow at most one other. */
#include "tests/trial/driver/sim.h"

struct CUgraphExec_st {
    uint64_t graph_id;
    unsigned resets;
    mark last_launch;
    size_t count, *order;
    operation nodes[];
};

static int64_t live_executables;

CUgraph sim_new_graph(void)
{
    static uint64_t last_id;
    CUgraph graph = calloc(1, sizeof *graph);
    graph->id = ++last_id;
    return graph;
}

void sim_free_graph(CUgraph graph)
{
    for (size_t i = 0; i < graph->count; i++)
        free(graph->nodes[i]);
    free(graph->nodes);
    free(graph);
}

CUgraphNode sim_add_node(CUgraph graph, CUgraphNode after, const operation *work)
{
    CUgraphNode node = malloc(sizeof *node);
    *node = (struct CUgraphNode_st){graph, graph->count, after, *work};
    CUgraphNode *nodes = realloc(graph->nodes, (graph->count + 1) * sizeof *nodes);
    graph->nodes = nodes;
    return nodes[graph->count++] = node;
}

static CUresult describe_memset(operation *work, const CUDA_MEMSET_NODE_PARAMS *set)
{
    if (set->height != 1 || !set->width || set->elementSize > 4)
        return CUDA_ERROR_INVALID_VALUE;
    return sim_describe_memset(work, set->dst, set->value, set->elementSize, set->width);
}

static CUresult describe_copy(operation *work, const CUDA_MEMCPY3D *copy)
{
    if (copy->Height != 1 || copy->Depth != 1 || !copy->WidthInBytes || !copy->srcMemoryType ||
        !copy->dstMemoryType)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(sim_describe_copy(work, copy->dstDevice + copy->dstXInBytes,
                          copy->srcDevice + copy->srcXInBytes, copy->WidthInBytes));
    return work->to_id && work->from_id ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult add(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                    const operation *work)
{
    if (count > 1 || (count && (*after)->graph != graph))
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(node, sim_add_node(graph, count ? *after : NULL, work));
}

/* The last node runs first, but for what it follows. */
static void put_in_order(CUgraphExec executable, CUgraphNode node, bool *placed)
{
    if (!node || placed[node->index])
        return;
    put_in_order(executable, node->after, placed);
    placed[node->index] = true;
    executable->nodes[node->index] = node->work;
    executable->order[executable->count++] = node->index;
}

static CUresult instantiate(CUgraphExec *made, CUgraph graph)
{
    sim_spend((double)graph->count);
    CUgraphExec executable = malloc(sizeof *executable + graph->count * sizeof(operation));
    *executable = (struct CUgraphExec_st){graph->id, sim_context.resets,
                                          .order = calloc(graph->count + 1, sizeof(size_t))};
    bool *placed = calloc(graph->count + 1, sizeof *placed);
    for (size_t i = graph->count; i-- > 0;)
        put_in_order(executable, graph->nodes[i], placed);
    free(placed);
    sim_note_most("most graphs at once", ++live_executables);
    sim_note_most("most nodes", (int64_t)graph->count);
    return ANSWER(made, executable);
}

static CUgraphExec existing(CUgraphExec executable)
{
    if (executable->resets != sim_context.resets)
        sim_abort("a graph is used after its context was reset");
    return executable;
}

static CUresult destroy(CUgraphExec executable)
{
    live_executables--;
    free(executable->order);
    free(executable);
    return CUDA_SUCCESS;
}

static CUresult patch(CUgraphExec executable, CUgraphNode node, const operation *work)
{
    sim_spend(0.2);
    operation *old = &executable->nodes[node->index];
    if (node->graph->id != executable->graph_id || strcmp(old->counted, work->counted) != 0)
        return CUDA_ERROR_INVALID_VALUE;
    operation patched = *work;
    patched.priority = old->priority;
    patched.cluster = old->cluster;
    return ANSWER(old, patched);
}

static bool is_gone(CUdeviceptr address, uint64_t id)
{
    return id && (!sim_buffer(address) || sim_buffer(address)->id != id);
}

static CUresult launch(CUgraphExec executable, CUstream stream)
{
    sim_spend(1);
    sim_wait_for_room(stream);
    TRY(sim_refuse_if_capturing(stream));
    for (size_t i = 0; i < executable->count; i++) {
        const operation *work = &executable->nodes[executable->order[i]];
        if (work->function && work->function->id != work->function_id)
            sim_abort("a graph is launched whose kernel was unloaded");
        if (is_gone(work->to, work->to_id) || is_gone(work->from, work->from_id))
            sim_abort("a graph is launched that sets or copies memory that was freed");
        TRY(sim_send(stream, work, executable->last_launch));
    }
    return ANSWER(&executable->last_launch, sim_end_of(stream));
}

/* The expression has the described operation as `work`. */
#define WITH(describe, parameters, expression)                                                     \
    ({                                                                                             \
        operation work;                                                                            \
        CUresult failure = describe(&work, parameters);                                            \
        failure ? failure : (expression);                                                          \
    })

ENTRY(cuGraphCreate, (CUgraph * graph, unsigned flags), ANSWER(graph, sim_new_graph()))
ENTRY_WITHOUT_CONTEXT(cuGraphDestroy, (CUgraph graph), sim_free_graph(graph), CUDA_SUCCESS)
ENTRY(cuGraphGetNodes, (CUgraph graph, CUgraphNode *nodes, size_t *count),
      nodes ? CUDA_ERROR_NOT_SUPPORTED : ANSWER(count, graph->count))
ENTRY(cuGraphAddKernelNode_v2,
      (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, size_t count,
       const CUDA_KERNEL_NODE_PARAMS *parameters),
      WITH(sim_describe_launch, parameters, add(node, graph, after, count, &work)))
ENTRY(cuGraphAddMemsetNode,
      (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, size_t count,
       const CUDA_MEMSET_NODE_PARAMS *set, CUcontext context),
      WITH(describe_memset, set, add(node, graph, after, count, &work)))
ENTRY(cuGraphAddMemcpyNode,
      (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, size_t count,
       const CUDA_MEMCPY3D *copy, CUcontext context),
      WITH(describe_copy, copy, add(node, graph, after, count, &work)))
ENTRY(cuGraphKernelNodeSetAttribute,
      (CUgraphNode node, CUkernelNodeAttrID id, const CUkernelNodeAttrValue *value),
      id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
          ? CUDA_ERROR_INVALID_VALUE
          : sim_set_attribute(&node->work, id, value))
ENTRY(cuGraphInstantiateWithFlags,
      (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
      instantiate(executable, graph))
ENTRY_WITHOUT_CONTEXT(cuGraphExecDestroy, (CUgraphExec executable), destroy(executable))
ENTRY(cuGraphExecKernelNodeSetParams_v2,
      (CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *parameters),
      WITH(sim_describe_launch, parameters, patch(existing(executable), node, &work)))
ENTRY(cuGraphExecMemsetNodeSetParams,
      (CUgraphExec executable, CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *set,
       CUcontext context),
      WITH(describe_memset, set, patch(existing(executable), node, &work)))
ENTRY(cuGraphExecMemcpyNodeSetParams,
      (CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D *copy, CUcontext context),
      WITH(describe_copy, copy, patch(existing(executable), node, &work)))
TWINS(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream),
      launch(existing(executable), STREAM(stream)))
