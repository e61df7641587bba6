/* Devices, streams, and the streams and events that calls named. */
#include "import/nsys_tables.h"
#include "util/text.h"

#include <string.h>

/* CUPTI's value for no stream and no event. */
#define INVALID_ID UINT32_MAX

static int add_cuda_id(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    gs_map_set(&nsys->cuda_ids, (uint64_t)gs_row_number(row, 0), (uint16_t)gs_row_number(row, 1));
    return 0;
}

/* The names since 2022, and those of the older TARGET_INFO_CUDA_GPU. */
#define DEVICE_COLUMNS                                                                             \
    "id|deviceId,cuDevice,uuid,name,computeMajor|computeCapabilityMajor,"                          \
    "computeMinor|computeCapabilityMinor,smCount|numMultiprocessors,"                              \
    "maxWarpsPerSm|maxWarpsPerMultiprocessor,maxBlocksPerSm|maxBlocksPerMultiprocessor,"           \
    "maxRegistersPerSm|maxRegistersPerMultiprocessor,maxRegistersPerBlock,"                        \
    "maxShmemPerSm|maxSharedMemoryPerMultiprocessor,maxShmemPerBlockOptin,"                        \
    "asyncEngines|numMemcpyEngines,totalMemory|globalMemorySize"

/* Operations carry the process's own number for a device, which need not be the system's. */
static int64_t cuda_id(const gs_nsys *nsys, gs_row row)
{
    if (nsys->cuda_ids.count)
        return gs_map_get(&nsys->cuda_ids, (uint64_t)gs_row_number(row, 0));
    return gs_row_number(row, gs_row_has(row, 1) ? 1 : 0);
}

static int add_device(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    const char *uuid = gs_row_text(row, 2);
    if (!uuid[strspn(uuid, "0-")])
        uuid = "";
    else if (!gs_text_starts_with(uuid, "GPU-"))
        uuid = gs_arena_print(&nsys->arena, "GPU-%s", uuid);
    gs_device_row device = {
        .id = cuda_id(nsys, row),
        .uuid = uuid,
        .name = gs_row_text(row, 3),
        .compute_major = gs_row_number(row, 4),
        .compute_minor = gs_row_number(row, 5),
        .sm_count = gs_row_number(row, 6),
        .warps_per_sm = gs_row_number(row, 7),
        .blocks_per_sm = gs_row_number(row, 8),
        .registers_per_sm = gs_row_number(row, 9),
        .registers_per_block = gs_row_number(row, 10),
        .shared_per_sm = gs_row_number(row, 11),
        .shared_per_block = gs_row_number(row, 12),
        .copy_engines = gs_row_number(row, 13),
        .memory_bytes = gs_row_number(row, 14),
    };
    if (device.id == GS_NONE || device.sm_count <= 0) /* hidden from it, or no CUDA device */
        return 0;
    nsys->has_devices = true;
    return gs_emit(&nsys->emitter, GS_TABLE_DEVICES, &device);
}

static int emit_stream(gs_nsys *nsys, gs_row row, gs_stream_kind kind, int64_t priority)
{
    gs_stream_row stream = {gs_row_number(row, 0), gs_row_number(row, 1), 0, kind, priority};
    uint32_t device = gs_map_get(&nsys->context_devices, (uint64_t)stream.context);
    uint64_t key = gs_hash_bytes(0, &stream, 2 * sizeof(int64_t));
    size_t known = nsys->streams.count;
    stream.device = device;
    if (device == GS_NONE || gs_map_number(&nsys->streams, key) < known)
        return 0;
    return gs_emit(&nsys->emitter, GS_TABLE_STREAMS, &stream);
}

static int add_null_stream(void *context, gs_row row)
{
    return emit_stream(context, row, GS_STREAM_LEGACY, 0);
}

static int add_stream(void *context, gs_row row)
{
    static const gs_stream_kind kinds[] = {GS_STREAM_UNKNOWN, GS_STREAM_BLOCKING,
                                           GS_STREAM_NON_BLOCKING, GS_STREAM_LEGACY};
    uint64_t flag = (uint64_t)gs_row_number(row, 2);
    return emit_stream(context, row, flag < GS_COUNT(kinds) ? kinds[flag] : GS_STREAM_UNKNOWN,
                       (int32_t)gs_row_number(row, 3));
}

int gs_nsys_copy_devices(gs_nsys *nsys)
{
    static const gs_nsys_table tables[] = {
        {"TARGET_INFO_CUDA_DEVICE", "gpuId,cudaId", add_cuda_id},
        {"TARGET_INFO_GPU", DEVICE_COLUMNS, add_device},
        {"TARGET_INFO_CUDA_GPU", DEVICE_COLUMNS, add_device},
        {"TARGET_INFO_CUDA_CONTEXT_INFO", "contextId,nullStreamId", add_null_stream},
        {"TARGET_INFO_CUDA_NULL_STREAM", "contextId,streamId", add_null_stream},
        {"TARGET_INFO_CUDA_STREAM", "contextId,streamId,flag,priority", add_stream},
        {0},
    };
    return gs_nsys_scan(nsys, tables);
}

#define LINK_COLUMNS "correlationId,contextId,streamId,eventId,eventSyncId"

static int64_t valid_id(gs_row row, int column)
{
    int64_t id = gs_row_number(row, column);
    return id > 0 && id < INVALID_ID ? id : 0;
}

/* Events are reused, so the id of the single use is taken where the export has one. */
static gs_link_row link_of(gs_row row, gs_link_kind kind)
{
    int64_t event = valid_id(row, 3);
    if (event && valid_id(row, 4))
        event = valid_id(row, 4) + (INT64_C(1) << 32);
    return (gs_link_row){gs_row_number(row, 0), kind, gs_row_number(row, 1), valid_id(row, 2),
                         event};
}

static int add_record(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    gs_link_row link = link_of(row, GS_LINK_EVENT_RECORD);
    nsys->has_records = true;
    return gs_emit(&nsys->emitter, GS_TABLE_LINKS, &link);
}

/* The numbers in syncType changed between versions; what a row names tells its kind in all. */
static int add_sync(void *context, gs_row row)
{
    gs_nsys *nsys = context;
    gs_link_row link = link_of(row, GS_LINK_CONTEXT_SYNC);
    if (link.event)
        link.kind = link.stream ? GS_LINK_STREAM_WAIT : GS_LINK_EVENT_SYNC;
    else if (link.stream)
        link.kind = GS_LINK_STREAM_SYNC;
    nsys->has_waits |= link.event != 0;
    return gs_emit(&nsys->emitter, GS_TABLE_LINKS, &link);
}

int gs_nsys_copy_links(gs_nsys *nsys)
{
    static const gs_nsys_table tables[] = {
        {GS_NSYS_CUPTI("CUDA_EVENT"), LINK_COLUMNS, add_record},
        {GS_NSYS_CUPTI("SYNCHRONIZATION"), LINK_COLUMNS, add_sync},
        {0},
    };
    return gs_nsys_scan(nsys, tables);
}
