/* Finds the device and context of operations that lack them, as a graph that begins with a host
 * node does, from whatever else names their stream. */
#include "trace/builder/staging.h"
#include "trace/limits.h"

#include <stdlib.h>

/* Each name under every part of it, with the rest left open. The first to claim a key keeps it. */
typedef struct {
    GS_LIST(gs_stream_name) names;
    gs_map numbers;
} hints;

static bool is_operation(const gs_stream_name *name)
{
    return name->device != GS_DEVICE_OF_LINK;
}

static bool is_whole(const gs_stream_name *name)
{
    return name->device >= 0 && name->context;
}

static uint64_t key_of(int64_t device, int64_t context, int64_t stream)
{
    gs_stream_name name = {gs_max(device, -1), context, stream};
    return gs_hash_bytes(0, &name, sizeof name);
}

static void add_hint(hints *known, gs_stream_name name)
{
    for (int parts = 0; parts < 8; parts++) {
        uint64_t key = key_of(parts & 1 ? name.device : -1, parts & 2 ? name.context : 0,
                              parts & 4 ? name.stream : 0);
        if (gs_map_get(&known->numbers, key) == GS_NONE)
            gs_map_set(&known->numbers, key, (uint32_t)known->names.count);
    }
    GS_PUSH(known->names, name);
}

/* From the best source to the worst. */
static hints gather_hints(const gs_builder *builder)
{
    hints known = {0};
    gs_stream_name *names = gs_builder_sorted_streams(builder);
    const gs_stream_name *end = names + builder->streams.count;
    for (const gs_stream_name *name = names; name < end; name++)
        if (is_whole(name))
            add_hint(&known, *name);
    GS_EACH_ROW(gs_stream_row, row, builder, GS_TABLE_STREAMS)
        if (row->device >= 0 && row->device < GS_MAX_DEVICES && gs_id_is_valid(row->context))
            add_hint(&known, (gs_stream_name){row->device, row->context, row->stream});
    for (const gs_stream_name *name = names; name < end; name++)
        if (!is_whole(name) && (name->device >= 0 || name->context))
            add_hint(&known, *name);
    free(names);
    return known;
}

static void take_hint(gs_stream_name *name, const hints *known, uint64_t key)
{
    uint32_t number = gs_map_get(&known->numbers, key);
    if (number >= known->names.count)
        return;
    const gs_stream_name *hint = &known->names.at[number];
    if (name->device < 0 && hint->device >= 0)
        name->device = hint->device;
    if (!name->context && (hint->device < 0 || hint->device == name->device))
        name->context = hint->context;
}

static int64_t first_device(const gs_builder *builder)
{
    int64_t first = INT64_MAX;
    GS_EACH(id, builder->devices.ids)
        first = gs_min(first, *id);
    if (builder->devices.ids.count)
        return first;
    const gs_device_row *rows = (const void *)builder->rows[GS_TABLE_DEVICES].at;
    return builder->rows[GS_TABLE_DEVICES].count ? gs_max(rows->id, 0) : 0;
}

/* Links name no device, so the second look leaves it open. The third is for any stream nearby. */
static void place(gs_stream_name *name, const hints *known, int64_t fallback)
{
    take_hint(name, known, key_of(name->device, name->context, name->stream));
    take_hint(name, known, key_of(-1, name->context, name->stream));
    if (name->device < 0 && !name->context)
        name->device = fallback;
    take_hint(name, known, key_of(name->device, name->context, 0));
    if (name->device < 0)
        name->device = fallback;
}

void gs_build_placement(gs_builder *builder)
{
    bool needed = false;
    GS_EACH(name, builder->streams)
        needed |= is_operation(name) && !is_whole(name);
    if (!needed)
        return;
    hints known = gather_hints(builder);
    int64_t fallback = first_device(builder);
    GS_EACH(name, builder->streams) {
        if (is_operation(name) && !is_whole(name)) {
            place(name, &known, fallback);
            gs_id_set_number(&builder->devices, name->device);
        }
    }
    free(known.names.at);
    gs_map_free(&known.numbers);
}
