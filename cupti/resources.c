#include "cupti/resources.h"

#include "cupti/caller.h"
#include "cupti/clock.h"
#include "cupti/cubin.h"
#include "cupti/facts/regions.h"
#include "cupti/functions.h"

#include <stdatomic.h>

static atomic_bool device_launch;

static void see_module(const CUpti_ModuleResourceData *module)
{
    if (!device_launch && gs_cubin_launches_kernels(module->pCubin, module->cubinSize))
        device_launch = true;
    gs_mapping_row row = {.time_ns = gs_now(),
                          .kind = GS_MAPPING_MANAGED_VARIABLE,
                          .bytes =
                              (int64_t)gs_cubin_managed_bytes(module->pCubin, module->cubinSize)};
    if (row.bytes)
        gs_lane_put(GS_TABLE_MAPPINGS, &row, sizeof row);
}

static int64_t node_id(CUgraphNode node)
{
    uint64_t id;
    return node && gs_cupti.GetGraphNodeId(node, &id) == CUPTI_SUCCESS ? (int64_t)id : 0;
}

/* A copy of a node is announced as new first, and then as a copy. */
static void see_node(const CUpti_GraphData *made, bool is_copy)
{
    gs_caller *caller = gs_caller_mine();
    if (!caller || (!is_copy && caller->open_in &&
                    gs_functions[caller->call.row.name].role == GS_ROLE_MAKE_GRAPH))
        return;
    uint32_t graph = 0;
    if (made->graph)
        gs_cupti.GetGraphId(made->graph, &graph);
    int64_t kind = GS_NODE_KERNEL + (int64_t)made->nodeType;
    gs_graph_node_row row = {node_id(made->node), graph,
                             kind <= GS_NODE_CONDITIONAL ? kind : GS_NODE_UNKNOWN};
    if (is_copy)
        row.original = node_id(made->originalNode);
    else
        row.stack = (int64_t)gs_caller_take_stack(caller, 0);
    if (row.id)
        gs_lane_put(GS_TABLE_GRAPH_NODES, &row, sizeof row);
}

void gs_resources_enable(CUpti_SubscriberHandle subscriber)
{
    static const CUpti_CallbackId wanted[] = {
        CUPTI_CBID_RESOURCE_CU_INIT_FINISHED,
        CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED,
        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
    };
    for (size_t i = 0; i < GS_COUNT(wanted); i++)
        gs_cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, wanted[i]);
}

void gs_resources_see(CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    bool ends_context = id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING;
    bool is_copy = id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED;
    if (ends_context)
        gs_regions_doubt();
    if (ends_context || id == CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING)
        gs_streams_forget();
    if (ends_context || id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
        gs_arguments_forget_kernels();
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && data->resourceDescriptor)
        see_module(data->resourceDescriptor);
    if ((is_copy || id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) && data->resourceDescriptor)
        see_node(data->resourceDescriptor, is_copy);
}

bool gs_resources_saw_device_launch(void)
{
    return device_launch;
}
