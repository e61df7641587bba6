/* CUPTI announces a node before it has its type, so the kind is told from the call that makes it.
 */
#include "cupti/facts/nodes.h"

#include "cupti/caller.h"
#include "cupti/functions.h"

#include <string.h>

gs_node_kind gs_node_kind_of(const char *function)
{
    static const struct {
        const char *part;
        gs_node_kind kind;
    } kinds[] = {
        {"HostFunc", GS_NODE_HOST},
        {"HostNode", GS_NODE_HOST},
        {"GraphLaunch", GS_NODE_GRAPH},
        {"ChildGraph", GS_NODE_GRAPH},
        {"Launch", GS_NODE_KERNEL},
        {"KernelNode", GS_NODE_KERNEL},
        {"Memcpy", GS_NODE_COPY},
        {"Memset", GS_NODE_MEMSET},
        {"EmptyNode", GS_NODE_EMPTY},
        {"WaitEvent", GS_NODE_EVENT_WAIT},
        {"EventWait", GS_NODE_EVENT_WAIT},
        {"EventRecord", GS_NODE_EVENT_RECORD},
        {"Signal", GS_NODE_SEMAPHORE_SIGNAL},
        {"Semaphores", GS_NODE_SEMAPHORE_WAIT},
        {"MemAlloc", GS_NODE_ALLOCATION},
        {"Malloc", GS_NODE_ALLOCATION},
        {"Free", GS_NODE_FREE},
        {"Value", GS_NODE_VALUES},
        {"BatchMemOp", GS_NODE_VALUES},
    };
    for (size_t i = 0; i < GS_COUNT(kinds); i++)
        if (strstr(function, kinds[i].part))
            return kinds[i].kind;
    return GS_NODE_UNKNOWN;
}

/* The type comes first in a node's parameters. Not every release's headers have these. */
static void note_type(const gs_driver_call *call, const unsigned *type)
{
    bool is_known = type && *type <= GS_NODE_CONDITIONAL - GS_NODE_KERNEL;
    call->state->added_node = is_known ? GS_NODE_KERNEL + *type : GS_NODE_UNKNOWN;
    call->state->added_in = call->data->correlationId;
}

static void before_adding(const gs_driver_call *call)
{
    note_type(call, ((const unsigned *const *)call->parameters)[4]);
}

static void before_adding_with_edges(const gs_driver_call *call)
{
    note_type(call, ((const unsigned *const *)call->parameters)[5]);
}

const gs_fact_reader gs_node_readers[] = {
    {"cuGraphAddNode", NULL, before_adding},
    {"cuGraphAddNode_v2", NULL, before_adding_with_edges},
    {NULL},
};

static gs_node_kind kind_being_made(const gs_caller *caller)
{
    if (!caller->open_in)
        return GS_NODE_UNKNOWN;
    return caller->facts.added_in == caller->call.row.correlation
               ? caller->facts.added_node
               : gs_functions[caller->call.row.name].node_kind;
}

static int64_t node_id(CUgraphNode node)
{
    uint64_t id;
    return node && gs_cupti.GetGraphNodeId(node, &id) == CUPTI_SUCCESS ? (int64_t)id : 0;
}

void gs_nodes_see(const CUpti_GraphData *made, bool is_copy)
{
    gs_caller *caller = gs_caller_mine();
    if (!caller || (!is_copy && caller->open_in &&
                    gs_functions[caller->call.row.name].role == GS_ROLE_MAKE_GRAPH))
        return;
    uint32_t graph = 0;
    if (made->graph)
        gs_cupti.GetGraphId(made->graph, &graph);
    gs_graph_node_row row = {.id = node_id(made->node), .graph = graph};
    if (is_copy) {
        row.original = node_id(made->originalNode);
    } else {
        row.kind = kind_being_made(caller);
        row.stack = (int64_t)gs_caller_take_stack(caller, 0);
    }
    if (row.id)
        gs_lane_put(GS_TABLE_GRAPH_NODES, &row, sizeof row);
}
