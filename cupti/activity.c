/* The loaded CUPTI writes its own newest form of each record. Fields have only ever been appended,
 * so records are read in their forms of CUDA 12.0. */
#include "cupti/activity.h"

#include "cupti/clock.h"
#include "cupti/gpu_clocks.h"
#include "cupti/operations.h"
#include "cupti/store.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PENDING_LIMIT = 256,
    CUPTI_12_4 = 22,
    CUPTI_12_5 = 23
};

/* By how much CUPTI lengthens a load from the JIT cache when it records one, on an H100 host. */
#define CACHE_RECORD_COST (200 * GS_US)

static gs_map callers, devices_by_context;
/* A context's first streams are reported before the context. */
static gs_stream_row pending[PENDING_LIMIT];
static size_t pending_count;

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

static void add_context(const gs_context_row *context)
{
    gs_store_add(GS_TABLE_CONTEXTS, context);
    gs_map_put(&devices_by_context, (uint64_t)context->id, (uint32_t)context->device);
    size_t waiting = pending_count;
    pending_count = 0;
    for (size_t i = 0; i < waiting; i++)
        add_stream(pending[i]);
}

static void take_context(const CUpti_ActivityContext *context)
{
    /* What later releases have appended. */
    const struct {
        uint32_t parent;
        uint8_t is_green;
        uint16_t sm_count;
    } *more = (const void *)(context + 1);
    bool is_green = gs_cupti.file.version >= CUPTI_12_4 && more->is_green;
    add_context(
        &(gs_context_row){context->contextId, context->deviceId, is_green ? more->parent : 0,
                          is_green && gs_cupti.file.version >= CUPTI_12_5 ? more->sm_count : 0,
                          context->computeApiKind == CUPTI_ACTIVITY_COMPUTE_API_CUDA_MPS});
}

static void take_green_context(const void *record)
{
    const struct {
        uint32_t kind, id, parent, device, tpc_count;
        uint16_t sm_count;
    } *green = record;
    add_context(&(gs_context_row){green->id, green->device, green->parent, green->sm_count, 0});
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
    /* The details are the client's to free. They follow a correlation id and its padding. */
    if (gs_cupti.file.version >= CUPTI_12_4)
        free(((void *const *)(overhead + 1))[1]);
}

static void take_jit(const CUpti_ActivityJit *jit)
{
    int64_t thread = 0;
#if CUPTI_API_VERSION >= 22
    if (gs_cupti.file.version >= CUPTI_12_4)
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
    switch ((int)record->kind) {
    case GS_KIND_GREEN_CONTEXT:
        take_green_context(any);
        break;
    case CUPTI_ACTIVITY_KIND_DEVICE:
        take_device(any);
        break;
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        take_context(any);
        break;
    case CUPTI_ACTIVITY_KIND_STREAM:
        take_stream(any);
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
