/* Kernels, copies, memsets, graphs and managed memory. */
#include "import/nsys_tables.h"

/* Every table of operations is read with these columns first. */
#define OP_COLUMNS "start,end,deviceId,contextId,streamId,correlationId,graphId|graphNodeId"
enum {
    START,
    END,
    DEVICE,
    CONTEXT,
    STREAM,
    CORRELATION,
    GRAPH,
    OWN_COLUMNS
};

/* ENUM_CUDA_MEMCPY_OPER and ENUM_CUDA_UNIF_MEM_MIGRATION. */
enum {
    MANAGED_TO_DEVICE = 11,
    MANAGED_TO_HOST = 12,
    MANAGED_TO_PEER = 13,
    CAUSE_USER_PREFETCH = 1,
};

static gs_memory_kind memory_kind(gs_row row, int column)
{
    static const gs_memory_kind kinds[] = {
        GS_MEMORY_PAGEABLE, GS_MEMORY_PINNED, GS_MEMORY_DEVICE,  GS_MEMORY_DEVICE,
        GS_MEMORY_MANAGED,  GS_MEMORY_DEVICE, GS_MEMORY_MANAGED,
    };
    uint64_t kind = (uint64_t)gs_row_number(row, column);
    return gs_row_has(row, column) && kind < GS_COUNT(kinds) ? kinds[kind] : GS_MEMORY_UNKNOWN;
}

/* Arrays count as device memory. */
static gs_direction direction_of(int64_t operation)
{
    static const gs_direction directions[] = {
        GS_DIRECTION_NONE,   GS_HOST_TO_DEVICE,   GS_DEVICE_TO_HOST,   GS_HOST_TO_DEVICE,
        GS_DEVICE_TO_HOST,   GS_DEVICE_TO_DEVICE, GS_DEVICE_TO_DEVICE, GS_DEVICE_TO_DEVICE,
        GS_DEVICE_TO_DEVICE, GS_HOST_TO_HOST,     GS_PEER_TO_PEER,     GS_HOST_TO_DEVICE,
        GS_DEVICE_TO_HOST,   GS_PEER_TO_PEER,
    };
    return (uint64_t)operation < GS_COUNT(directions) ? directions[operation] : GS_DIRECTION_NONE;
}

static int emit_op(gs_nsys *nsys, gs_row row, gs_shape_row shape, int64_t name_id, int64_t bytes)
{
    /* A node's id holds its graph's in the upper half. */
    int64_t graph = gs_row_number(row, GRAPH);
    shape.graph = graph > UINT32_MAX ? graph >> 32 : graph;
    nsys->has_nodes |= graph && shape.kind != GS_OP_GRAPH;
    gs_op_row op = {
        .start_ns = gs_row_number(row, START),
        .end_ns = gs_row_number(row, END),
        .device = gs_row_number(row, DEVICE),
        .context = gs_row_number(row, CONTEXT),
        .stream = gs_row_number(row, STREAM),
        .correlation = gs_row_number(row, CORRELATION),
        .shape = gs_emit_shape(&nsys->emitter, shape, (uint64_t)name_id),
        .bytes = bytes,
    };
    if (op.start_ns == 0) /* no work starts with the session: CUPTI lost the time */
        op.end_ns = 0;
    gs_map_set(&nsys->context_devices, (uint64_t)op.context, (uint16_t)op.device);
    return gs_emit(&nsys->emitter, GS_TABLE_GPU_OPS, &op);
}

#define KERNEL_COLUMNS                                                                             \
    OP_COLUMNS ",demangledName|shortName,gridX,gridY,gridZ,blockX,blockY,blockZ,"                  \
               "registersPerThread,staticSharedMemory,dynamicSharedMemory,"                        \
               "sharedMemoryRequestedPercentage,clusterX,clusterY,clusterZ"

static int add_kernel(void *context, gs_row row)
{
    gs_row own = row + OWN_COLUMNS;
    const char *name = gs_nsys_string(context, own, 0);
    gs_shape_row shape = {
        .kind = GS_OP_KERNEL,
        .name = *name ? name : "unknown kernel",
        .grid_x = gs_row_number(own, 1),
        .grid_y = gs_row_number(own, 2),
        .grid_z = gs_row_number(own, 3),
        .block_x = gs_row_number(own, 4),
        .block_y = gs_row_number(own, 5),
        .block_z = gs_row_number(own, 6),
        .registers = gs_row_number(own, 7),
        .static_shared = gs_row_number(own, 8),
        .dynamic_shared = gs_row_number(own, 9),
        .carveout = gs_row_has(own, 10) ? gs_row_number(own, 10) : -1,
        .cluster_blocks = 1,
    };
    for (int column = 11; column <= 13; column++)
        shape.cluster_blocks *= (uint8_t)gs_row_number(own, column);
    return emit_op(context, row, shape, gs_row_number(own, 0), 0);
}

static int emit_migration(gs_nsys *nsys, gs_row row, gs_migration_kind kind, int64_t bytes,
                          bool prefetch)
{
    gs_migration_row migration = {gs_row_number(row, START),
                                  gs_row_number(row, END),
                                  gs_row_number(row, DEVICE),
                                  kind,
                                  bytes,
                                  prefetch};
    nsys->has_migrations = true;
    return gs_emit(&nsys->emitter, GS_TABLE_MIGRATIONS, &migration);
}

/* nsys lists migrations among the copies. They occupy the device, so they stay copies as well. */
static int add_copy(void *context, gs_row row)
{
    gs_row own = row + OWN_COLUMNS;
    int64_t bytes = gs_row_number(own, 0);
    int64_t operation = gs_row_number(own, 1);
    gs_shape_row shape = {
        .kind = GS_OP_COPY,
        .carveout = -1,
        .direction = direction_of(operation),
        .source = memory_kind(own, 2),
        .destination = memory_kind(own, 3),
    };
    if (operation >= MANAGED_TO_DEVICE && operation <= MANAGED_TO_PEER) {
        shape.source = shape.destination = GS_MEMORY_MANAGED;
        emit_migration(context, row,
                       operation == MANAGED_TO_HOST ? GS_MIGRATION_TO_HOST : GS_MIGRATION_TO_DEVICE,
                       bytes, gs_row_number(own, 4) == CAUSE_USER_PREFETCH);
    }
    return emit_op(context, row, shape, 0, bytes);
}

static int add_memset(void *context, gs_row row)
{
    gs_row own = row + OWN_COLUMNS;
    gs_shape_row shape = {.kind = GS_OP_MEMSET, .carveout = -1, .destination = memory_kind(own, 1)};
    return emit_op(context, row, shape, 0, gs_row_number(own, 0));
}

static int add_graph(void *context, gs_row row)
{
    return emit_op(context, row, (gs_shape_row){.kind = GS_OP_GRAPH, .carveout = -1}, 0, 0);
}

static int add_gpu_fault(void *context, gs_row row)
{
    return emit_migration(context, row, GS_MIGRATION_GPU_FAULT, 0, false);
}

static int add_cpu_fault(void *context, gs_row row)
{
    return emit_migration(context, row, GS_MIGRATION_CPU_FAULT, 0, false);
}

static int add_allocation(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    gs_allocation_row allocation = {gs_row_number(row, 0), gs_row_number(row, 1),
                                    memory_kind(row, 2), gs_row_number(row, 3),
                                    gs_row_number(row, 4)};
    return allocation.correlation ? gs_emit(&nsys->emitter, GS_TABLE_ALLOCATIONS, &allocation) : 0;
}

int gs_nsys_copy_operations(gs_nsys *nsys)
{
    static const gs_nsys_table tables[] = {
        {GS_NSYS_CUPTI("KERNEL"), KERNEL_COLUMNS, add_kernel},
        {GS_NSYS_CUPTI("MEMCPY"), OP_COLUMNS ",bytes,copyKind,srcKind,dstKind,migrationCause",
         add_copy},
        {GS_NSYS_CUPTI("MEMSET"), OP_COLUMNS ",bytes,memKind", add_memset},
        {GS_NSYS_CUPTI("GRAPH_TRACE"), OP_COLUMNS, add_graph},
        {"CUDA_UM_GPU_PAGE_FAULT_EVENTS", "start,end,deviceId", add_gpu_fault},
        {"CUDA_UM_CPU_PAGE_FAULT_EVENTS", "start,start,deviceId", add_cpu_fault},
        {"CUDA_GPU_MEMORY_USAGE_EVENTS", "correlationId,memoryOperationType,memKind,address,bytes",
         add_allocation},
        {0},
    };
    return gs_nsys_scan(nsys, tables);
}
