#include "cupti/operations.h"

#include "cupti/catalog.h"
#include "cupti/clock.h"
#include "cupti/deadline.h"
#include "cupti/store.h"
#include "cupti/tracing.h"

/* Correlation ids wrap, so the latest is found by their differences. */
typedef struct {
    int64_t count;
    uint32_t latest;
} id_tally;

enum {
    RECENT_CALLS = 1 << 16,
    RECENT_PAUSES = 8
};

static uint32_t recent_calls[RECENT_CALLS];
static gs_span recent_pauses[RECENT_PAUSES];
static id_tally launched, delivered;
static int64_t untimed, known_until;

static bool is_after(uint32_t id, uint32_t other)
{
    return (int32_t)(id - other) > 0;
}

static void tally(id_tally *ids, uint32_t id)
{
    if (!ids->count++ || is_after(id, ids->latest))
        ids->latest = id;
}

static gs_memory_kind memory_kind_of(unsigned cupti_kind)
{
    static const gs_memory_kind kinds[] = {
        [CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE] = GS_MEMORY_PAGEABLE,
        [CUPTI_ACTIVITY_MEMORY_KIND_PINNED] = GS_MEMORY_PINNED,
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE] = GS_MEMORY_DEVICE,
        [CUPTI_ACTIVITY_MEMORY_KIND_ARRAY] = GS_MEMORY_DEVICE,
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED] = GS_MEMORY_MANAGED,
        [CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC] = GS_MEMORY_DEVICE,
        [CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC] = GS_MEMORY_MANAGED,
    };
    return cupti_kind < GS_COUNT(kinds) ? kinds[cupti_kind] : GS_MEMORY_UNKNOWN;
}

static gs_direction direction_of(unsigned cupti_kind)
{
    static const gs_direction directions[] = {
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = GS_HOST_TO_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = GS_HOST_TO_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = GS_DEVICE_TO_HOST,
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = GS_DEVICE_TO_HOST,
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOD] = GS_DEVICE_TO_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOA] = GS_DEVICE_TO_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_ATOD] = GS_DEVICE_TO_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOA] = GS_DEVICE_TO_DEVICE,
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = GS_HOST_TO_HOST,
        [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = GS_PEER_TO_PEER,
    };
    return cupti_kind < GS_COUNT(directions) ? directions[cupti_kind] : GS_DIRECTION_NONE;
}

/* Some of CUPTI's records cannot be turned off. */
static bool was_issued_in_pause(int64_t correlation, int64_t start)
{
    if (recent_calls[correlation % RECENT_CALLS] == correlation)
        return false;
    for (size_t i = 0; i < RECENT_PAUSES; i++)
        if (start > recent_pauses[i].start && start < recent_pauses[i].end)
            return true;
    return gs_tracing_is_off_at(start);
}

/* `op` comes with CUPTI's times. */
static void add_op(gs_op_row op, const gs_shape_row *shape)
{
    gs_span span = gs_clock_convert((uint64_t)op.start_ns, (uint64_t)op.end_ns);
    if (was_issued_in_pause(op.correlation, span.start))
        return;
    op.start_ns = span.start;
    op.end_ns = span.end;
    op.shape = gs_catalog_shape(shape);
    untimed += !span.end;
    known_until = gs_max(known_until, span.end);
    gs_store_add(GS_TABLE_GPU_OPS, &op);
    gs_deadline_see_op(&op);
}

/* The fields that every record of GPU work has. */
#define COMMON(record)                                                                             \
    .start_ns = (int64_t)(record)->start, .end_ns = (int64_t)(record)->end,                        \
    .device = (record)->deviceId, .context = (record)->contextId, .stream = (record)->streamId,    \
    .correlation = (record)->correlationId
#define TRANSFER(record)                                                                           \
    (gs_op_row)                                                                                    \
    {                                                                                              \
        COMMON(record), .bytes = (int64_t)(record)->bytes, .channel = (record)->channelID + 1      \
    }
#define COPY_SHAPE(record)                                                                         \
    (gs_shape_row)                                                                                 \
    {                                                                                              \
        .kind = GS_OP_COPY, .carveout = -1, .direction = direction_of((record)->copyKind),         \
        .source = memory_kind_of((record)->srcKind),                                               \
        .destination = memory_kind_of((record)->dstKind), .graph = (record)->graphId               \
    }

static void take_kernel(const CUpti_ActivityKernel9 *kernel)
{
    gs_shape_row shape = {
        .kind = GS_OP_KERNEL,
        .name = kernel->name,
        .grid_x = kernel->gridX,
        .grid_y = kernel->gridY,
        .grid_z = kernel->gridZ,
        .block_x = kernel->blockX,
        .block_y = kernel->blockY,
        .block_z = kernel->blockZ,
        .cluster_blocks = (int64_t)kernel->clusterX * kernel->clusterY * kernel->clusterZ,
        .registers = kernel->registersPerThread,
        .static_shared = kernel->staticSharedMemory,
        .dynamic_shared = kernel->dynamicSharedMemory,
        .carveout =
            kernel->isSharedMemoryCarveoutRequested && kernel->sharedMemoryCarveoutRequested <= 100
                ? kernel->sharedMemoryCarveoutRequested
                : -1,
        .graph = kernel->graphId,
    };
    add_op((gs_op_row){COMMON(kernel), .channel = kernel->channelID + 1}, &shape);
    if (kernel->correlationId)
        tally(&delivered, kernel->correlationId);

    gs_span queue = gs_clock_convert(kernel->queued, kernel->submitted);
    if (queue.end)
        gs_store_add(GS_TABLE_SUBMISSIONS,
                     &(gs_submission_row){kernel->correlationId, queue.start, queue.end});
    /* A kernel is complete when those that it launched have ended. They have no records. */
    gs_span children = gs_clock_convert(kernel->end, kernel->completed);
    if (children.end > children.start)
        gs_store_add(GS_TABLE_HOLES,
                     &(gs_hole_row){children.start, children.end, GS_HOLE_DEVICE_LAUNCH, 0});
}

void gs_operations_take(const CUpti_Activity *record)
{
    const void *any = record;
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        take_kernel(any);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy5 *copy = any;
        add_op(TRANSFER(copy), &COPY_SHAPE(copy));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpyPtoP4 *copy = any;
        add_op(TRANSFER(copy), &COPY_SHAPE(copy));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *fill = any;
        add_op(TRANSFER(fill), &(gs_shape_row){.kind = GS_OP_MEMSET,
                                               .carveout = -1,
                                               .destination = memory_kind_of(fill->memoryKind),
                                               .graph = fill->graphId});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) {
        const CUpti_ActivityGraphTrace *graph = any;
        add_op((gs_op_row){COMMON(graph)},
               &(gs_shape_row){.kind = GS_OP_GRAPH, .carveout = -1, .graph = graph->graphId});
    }
}

void gs_operations_see_call(const gs_call_row *call, bool expects_kernel)
{
    recent_calls[call->correlation % RECENT_CALLS] = (uint32_t)call->correlation;
    if (!expects_kernel)
        return;
    tally(&launched, (uint32_t)call->correlation);
    if (!known_until)
        known_until = call->start_ns;
}

void gs_operations_see_hole(const gs_hole_row *hole)
{
    static size_t count;
    if (hole->reason == GS_HOLE_PAUSED)
        recent_pauses[count++ % RECENT_PAUSES] = (gs_span){hole->start_ns, hole->end_ns};
}

int64_t gs_operations_overdue(void)
{
    if (!launched.count || (delivered.count && !is_after(launched.latest, delivered.latest)))
        return 0;
    return gs_max(1, launched.count - delivered.count);
}

int64_t gs_operations_untimed(void)
{
    return untimed;
}

int64_t gs_operations_known_until(void)
{
    return known_until;
}
