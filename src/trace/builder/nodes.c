/* The nodes of graphs: how many each graph has, and the stack that made each. */
#include "trace/builder/staging.h"

#include <stdlib.h>

/* Instantiating, cloning and nesting each copy a node once. More is a cycle in a damaged file. */
enum {
    MOST_COPIES = 64
};

static uint32_t find_stack(const gs_builder *builder, int64_t id)
{
    const gs_graph_node_row *row = gs_builder_find_row(builder, GS_TABLE_GRAPH_NODES, id, 0);
    for (int copies = 0; row && row->original && copies < MOST_COPIES; copies++)
        row = gs_builder_find_row(builder, GS_TABLE_GRAPH_NODES, row->original, 0);
    return row ? gs_map_get(&builder->frame_indexes, (uint64_t)row->stack) : GS_NONE;
}

void gs_build_nodes(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    GS_EACH_ROW(gs_graph_node_row, row, builder, GS_TABLE_GRAPH_NODES) {
        uint32_t before = gs_map_get(&trace->graph_sizes, (uint64_t)row->graph);
        if (row->graph)
            gs_map_set(&trace->graph_sizes, (uint64_t)row->graph,
                       before == GS_NONE ? 1 : before + 1);
    }
    if (!builder->nodes.ids.count)
        return;
    uint32_t *stacks = gs_alloc(builder->nodes.ids.count, sizeof *stacks);
    for (size_t i = 0; i < builder->nodes.ids.count; i++)
        stacks[i] = find_stack(builder, builder->nodes.ids.at[i]);
    GS_EACH(op, trace->ops)
        if (op->next != GS_NONE)
            op->next = stacks[op->next];
    free(stacks);
}
