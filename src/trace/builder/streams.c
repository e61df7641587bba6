/* Streams and devices. An operation names its device, context and stream; a link names less, and
 * is matched with the streams that operations used. */
#include "trace/builder/staging.h"
#include "trace/limits.h"

#include <inttypes.h>
#include <stdlib.h>

/* A staged link's stream where it has none. */
#define NO_STREAM 0xffffffU

static int by_name(const void *a, const void *b)
{
    const gs_stream_name *left = a;
    const gs_stream_name *right = b;
    if (left->device != right->device)
        return GS_ORDER(left->device, right->device);
    if (left->context != right->context)
        return GS_ORDER(left->context, right->context);
    return GS_ORDER(left->stream, right->stream);
}

/* A context or stream of 0 stands for any. */
static uint64_t key_of(int64_t context, int64_t stream)
{
    return gs_hash_mix(gs_hash_mix(0, (uint64_t)context), (uint64_t)stream);
}

static void index_names(gs_map *map, const gs_stream_name *names, size_t count)
{
    for (size_t i = count; i-- > 0 && names[i].device >= 0;) {
        gs_map_set(map, key_of(names[i].context, names[i].stream), (uint32_t)i);
        gs_map_set(map, key_of(0, names[i].stream), (uint32_t)i);
        gs_map_set(map, key_of(names[i].context, 0), (uint32_t)i);
    }
}

gs_stream_name *gs_builder_sorted_streams(const gs_builder *builder)
{
    gs_stream_name *names = gs_clone(builder->streams.at, builder->streams.count, sizeof *names);
    gs_sort(names, builder->streams.count, sizeof *names, by_name);
    return names;
}

/* A stream with no operation still passes waits on, so it gets the likeliest device. */
static int64_t likely_device(const gs_builder *builder, const gs_stream_name *name,
                             const gs_stream_name *neighbour)
{
    const gs_stream_row *row =
        gs_builder_find_row(builder, GS_TABLE_STREAMS, name->context, name->stream);
    if (row && gs_map_get(&builder->devices.numbers, (uint64_t)row->device) != GS_NONE)
        return row->device;
    if (neighbour)
        return neighbour->device;
    return row ? gs_clamp(row->device, 0, GS_MAX_DEVICES) : 0;
}

/* Completes the names that links gave. One that matches nothing keeps device -1. */
static void complete_names(gs_builder *builder)
{
    gs_stream_name *names = gs_builder_sorted_streams(builder);
    gs_map used = {0};
    index_names(&used, names, builder->streams.count);
    GS_EACH(name, builder->streams) {
        if (name->device >= 0 || (!name->context && !name->stream))
            continue;
        uint32_t match = gs_map_get(&used, key_of(name->context, name->stream));
        if (match != GS_NONE) {
            *name = names[match];
        } else if (name->stream) {
            match = gs_map_get(&used, key_of(name->context, 0));
            name->device = likely_device(builder, name, match == GS_NONE ? NULL : &names[match]);
        }
    }
    gs_map_free(&used);
    free(names);
}

static gs_device_row describe_device(gs_builder *builder, int64_t id)
{
    const gs_device_row *row = gs_builder_find_row(builder, GS_TABLE_DEVICES, id, 0);
    gs_device_row device = row ? *row : (gs_device_row){.id = id, .uuid = "", .name = ""};
    if (!*device.uuid)
        device.uuid = gs_arena_print(&builder->trace->arena, GS_NO_UUID "%" PRId64, id);
    int64_t *limits[] = {
        &device.compute_major,       &device.compute_minor, &device.sm_count,
        &device.warps_per_sm,        &device.blocks_per_sm, &device.registers_per_sm,
        &device.registers_per_block, &device.shared_per_sm, &device.shared_per_block,
        &device.copy_engines,
    };
    for (size_t i = 0; i < GS_COUNT(limits); i++)
        if (*limits[i] < 0 || *limits[i] > 1 << 24)
            *limits[i] = 0;
    device.memory_bytes = gs_max(device.memory_bytes, 0);
    return device;
}

static void add_stream(gs_builder *builder, const gs_stream_name *name)
{
    gs_trace *trace = builder->trace;
    uint32_t device = gs_map_number(&builder->device_indexes, (uint64_t)name->device);
    if (device == trace->devices.count)
        GS_PUSH(trace->devices, describe_device(builder, name->device));
    gs_stream stream = {.id = name->stream, .context = name->context, .device = device};
    const gs_stream_row *row =
        gs_builder_find_row(builder, GS_TABLE_STREAMS, name->context, name->stream);
    if (row) {
        stream.kind = (gs_stream_kind)row->kind;
        stream.priority = (int)gs_clamp(row->priority, INT16_MIN, INT16_MAX);
    }
    GS_PUSH(trace->streams, stream);
}

void gs_build_streams(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    size_t count = builder->streams.count;
    complete_names(builder);

    gs_stream_name *names = gs_builder_sorted_streams(builder);
    gs_map places = {0};
    for (size_t i = 0; i < count; i++)
        if (names[i].device >= 0 &&
            gs_map_number(&places, gs_hash_bytes(0, &names[i], sizeof *names)) ==
                trace->streams.count)
            add_stream(builder, &names[i]);

    uint32_t *indexes = gs_alloc(count, sizeof *indexes);
    for (size_t i = 0; i < count; i++)
        indexes[i] = gs_map_get(&places, gs_hash_bytes(0, &builder->streams.at[i], sizeof *names));
    GS_EACH(op, trace->ops)
        op->stream = indexes[op->stream];
    GS_EACH(link, builder->links)
        link->stream = indexes[link->stream] & NO_STREAM;
    free(indexes);
    gs_map_free(&places);
    free(names);
}
