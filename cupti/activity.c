/* The loaded CUPTI writes its own newest form of each record. Fields have only ever been appended,
 * so records are read in their forms of CUDA 12.0. */
#include "cupti/activity.h"

#include "cupti/clock.h"
#include "cupti/gpu_clocks.h"
#include "cupti/operations.h"
#include "cupti/store.h"

#include <stdio.h>

enum {
    PENDING_LIMIT = 256,
    JIT_HAS_THREAD = 22
};

/* By how much CUPTI lengthens a load from the JIT cache when it records one, on an H100 host. */
#define CACHE_RECORD_COST (200 * GS_US)

static gs_map callers, devices_by_context;
/* A context's first streams are reported before the context. */
static gs_stream_row pending[PENDING_LIMIT];
static size_t pending_count;

static int64_t id_or_none(uint32_t id)
{
    return id == UINT32_MAX ? 0 : id;
}

static void take_device(const CUpti_ActivityDevice4 *device)
{
    if (!device->isCudaVisible)
        return;
    const CUuuid *uuid = device->isMigEnabled ? &device->migUuid : &device->uuid;
    char text[48], *to = stpcpy(text, device->isMigEnabled ? "MIG" : "GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        to += snprintf(to, 4, "%s%02x", starts_group ? "-" : "", (uint8_t)uuid->bytes[i]);
    }
    gs_device_row row = {
        .id = device->id,
        .uuid = text,
        .name = device->name,
        .compute_major = device->computeCapabilityMajor,
        .compute_minor = device->computeCapabilityMinor,
        .sm_count = device->numMultiprocessors,
        .warps_per_sm = device->maxWarpsPerMultiprocessor,
        .blocks_per_sm = device->maxBlocksPerMultiprocessor,
        .registers_per_sm = device->maxRegistersPerMultiprocessor,
        .registers_per_block = device->maxRegistersPerBlock,
        .shared_per_sm = device->maxSharedMemoryPerMultiprocessor,
        .shared_per_block = device->maxSharedMemoryPerBlock,
        .copy_engines = device->numMemcpyEngines,
        .memory_bytes = (int64_t)device->globalMemorySize,
    };
    gs_store_add(GS_TABLE_DEVICES, &row);
    gs_gpu_clocks_add_device(&row);
}

static void add_stream(gs_stream_row stream)
{
    uint32_t device = gs_map_get(&devices_by_context, (uint64_t)stream.context);
    stream.device = device;
    if (device != GS_NONE)
        gs_store_add(GS_TABLE_STREAMS, &stream);
    else if (pending_count < PENDING_LIMIT)
        pending[pending_count++] = stream;
}

static void take_context(const CUpti_ActivityContext *context)
{
    gs_map_put(&devices_by_context, context->contextId, context->deviceId);
    size_t waiting = pending_count;
    pending_count = 0;
    for (size_t i = 0; i < waiting; i++)
        add_stream(pending[i]);
}

static void take_stream(const CUpti_ActivityStream *stream)
{
    static const gs_stream_kind kinds[] = {
        [CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT] = GS_STREAM_BLOCKING,
        [CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING] = GS_STREAM_NON_BLOCKING,
        [CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL] = GS_STREAM_LEGACY,
    };
    size_t flag = stream->flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK;
    add_stream((gs_stream_row){stream->contextId, stream->streamId, 0,
                               flag < GS_COUNT(kinds) ? kinds[flag] : GS_STREAM_UNKNOWN,
                               (int32_t)stream->priority});
}

static void take_event(const CUpti_ActivityCudaEvent *event)
{
    gs_store_add(GS_TABLE_LINKS,
                 &(gs_link_row){event->correlationId, GS_LINK_EVENT_RECORD,
                                id_or_none(event->contextId), id_or_none(event->streamId),
                                id_or_none(event->eventId)});
}

static void take_sync(const CUpti_ActivitySynchronization *sync)
{
    static const gs_link_kind kinds[] = {
        [CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE] = GS_LINK_EVENT_SYNC,
        [CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT] = GS_LINK_STREAM_WAIT,
        [CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE] = GS_LINK_STREAM_SYNC,
        [CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE] = GS_LINK_CONTEXT_SYNC,
    };
    if (sync->type && (size_t)sync->type < GS_COUNT(kinds))
        gs_store_add(GS_TABLE_LINKS,
                     &(gs_link_row){sync->correlationId, kinds[sync->type],
                                    id_or_none(sync->contextId), id_or_none(sync->streamId),
                                    id_or_none(sync->cudaEventId)});
}

static void add_delay(gs_delay_kind kind, int64_t thread, uint64_t start, uint64_t end)
{
    gs_span span = gs_clock_convert(start, end);
    if (span.end &&
        (kind < GS_DELAY_TRACER_FLUSH || gs_map_get(&callers, (uint64_t)thread) != GS_NONE))
        gs_store_add(GS_TABLE_DELAYS, &(gs_delay_row){span.start, span.end, thread, kind});
}

static void take_overhead(const CUpti_ActivityOverhead *overhead)
{
    /* By the upper half of CUpti_ActivityOverheadKind, since older headers lack the later names. */
    static const gs_delay_kind kinds[] = {
        GS_DELAY_COMPILE,           GS_DELAY_TRACER_FLUSH,
        GS_DELAY_TRACER_INSTRUMENT, GS_DELAY_TRACER_RESOURCE,
        GS_DELAY_MODULE_LOAD,       GS_DELAY_LAZY_LOAD,
        GS_DELAY_QUEUE_FULL,        GS_DELAY_TRACER_BUFFER,
        GS_DELAY_TRACER_RESOURCE, /* its tracing of managed memory */
    };
    size_t index = (uint32_t)overhead->overheadKind >> 16;
    bool on_thread = overhead->objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
    if (overhead->overheadKind && index < GS_COUNT(kinds))
        add_delay(kinds[index], on_thread ? overhead->objectId.pt.threadId : 0, overhead->start,
                  overhead->end);
}

static void take_jit(const CUpti_ActivityJit *jit)
{
    int64_t thread = 0;
#if CUPTI_API_VERSION >= 22
    if (gs_cupti.file.version >= JIT_HAS_THREAD)
        thread = ((const CUpti_ActivityJit2 *)jit)->threadId;
#endif
    if (jit->jitOperationType != CUPTI_ACTIVITY_JIT_OPERATION_CACHE_LOAD) {
        add_delay(GS_DELAY_COMPILE, thread, jit->start, jit->end);
        return;
    }
    uint64_t own_end =
        jit->start + CACHE_RECORD_COST < jit->end ? jit->start + CACHE_RECORD_COST : jit->end;
    add_delay(GS_DELAY_TRACER_RESOURCE, thread, jit->start, own_end);
    if (own_end < jit->end)
        add_delay(GS_DELAY_MODULE_LOAD, thread, own_end, jit->end);
}

static void take_migration(const CUpti_ActivityUnifiedMemoryCounter2 *counter)
{
    gs_migration_row row = {.device = counter->dstId};
    uint64_t end = counter->end;
    switch (counter->counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
        row.kind = GS_MIGRATION_TO_DEVICE;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
        row.kind = GS_MIGRATION_TO_HOST;
        row.device = counter->srcId;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
        row.kind = GS_MIGRATION_GPU_FAULT;
        row.device = counter->srcId;
        break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
        row = (gs_migration_row){.kind = GS_MIGRATION_CPU_FAULT};
        end = counter->start;
        break;
    default:
        return;
    }
    if (row.kind == GS_MIGRATION_TO_DEVICE || row.kind == GS_MIGRATION_TO_HOST) {
        row.bytes = (int64_t)counter->value;
        row.prefetch = counter->flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER;
    }
    gs_span span = gs_clock_convert(counter->start, end);
    row.start_ns = span.start;
    row.end_ns = span.end;
    if (span.end)
        gs_store_add(GS_TABLE_MIGRATIONS, &row);
}

void gs_activity_take(const CUpti_Activity *record)
{
    const void *any = record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_DEVICE:
        take_device(any);
        break;
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        take_context(any);
        break;
    case CUPTI_ACTIVITY_KIND_STREAM:
        take_stream(any);
        break;
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT:
        take_event(any);
        break;
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        take_sync(any);
        break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        take_overhead(any);
        break;
    case CUPTI_ACTIVITY_KIND_JIT:
        take_jit(any);
        break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        take_migration(any);
        break;
    default:
        gs_operations_take(record);
    }
}

void gs_activity_add_thread(int64_t thread)
{
    gs_map_put(&callers, (uint64_t)thread, 0);
}
