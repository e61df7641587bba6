/* The lists that calls and operations refer to. Each builder returns the index that every staged
 * number stands for. */
#include "trace/api.h"
#include "trace/builder/staging.h"
#include "trace/collective.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t number;
} numbered_name;

static int by_name(const void *a, const void *b)
{
    return strcmp(((const numbered_name *)a)->name, ((const numbered_name *)b)->name);
}

static uint32_t *build_apis(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    size_t count = builder->names.ids.count;
    numbered_name *names = gs_alloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        const char *name = gs_builder_string(builder, builder->names.ids.at[i]);
        name = gs_api_plain_name(gs_arena_copy(&trace->arena, name));
        names[i] = (numbered_name){*name ? name : "unknown call", i};
    }
    gs_sort(names, count, sizeof *names, by_name);

    uint32_t *indexes = gs_alloc(count, sizeof *indexes);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_name(&names[i - 1], &names[i]))
            GS_PUSH(trace->apis, gs_api_classify(names[i].name));
        indexes[names[i].number] = (uint32_t)trace->apis.count - 1;
    }
    free(names);
    return indexes;
}

static int by_id(const void *a, const void *b)
{
    return GS_ORDER(((const gs_thread *)a)->id, ((const gs_thread *)b)->id);
}

/* A thread that only opened ranges is listed too: it may mark the steps that others carry out. */
static void build_threads(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    gs_id_set all = {0};
    GS_EACH(id, builder->threads.ids)
        gs_id_set_number(&all, *id);
    GS_EACH_ROW(gs_range_row, range, builder, GS_TABLE_RANGES)
        gs_id_set_number(&all, range->thread);
    GS_EACH(id, all.ids) {
        const gs_thread_row *row = gs_builder_find_row(builder, GS_TABLE_THREADS, *id, 0);
        GS_PUSH(trace->threads, (gs_thread){.id = *id, .name = row ? row->name : ""});
    }
    gs_id_set_free(&all);
    GS_SORT(trace->threads, by_id);
    GS_EACH(thread, trace->threads)
        gs_map_number(&builder->thread_indexes, (uint64_t)thread->id);
}

static uint32_t *look_up(gs_builder *builder, const gs_id_set *set, const gs_map *map)
{
    uint32_t *indexes = gs_alloc(set->ids.count, sizeof *indexes);
    for (size_t i = 0; i < set->ids.count; i++) {
        indexes[i] = gs_map_get(map, (uint64_t)set->ids.at[i]);
        builder->flaws[GS_FLAW_REFERENCE] += set->ids.at[i] && indexes[i] == GS_NONE;
    }
    return indexes;
}

/* CUDA's own limits, which also keep products of dimensions from overflowing. */
static void bound_shape(gs_shape_row *shape)
{
    shape->grid_x = gs_clamp(shape->grid_x, 0, INT32_MAX);
    shape->grid_y = gs_clamp(shape->grid_y, 0, UINT16_MAX);
    shape->grid_z = gs_clamp(shape->grid_z, 0, UINT16_MAX);
    shape->block_x = gs_clamp(shape->block_x, 0, 1024);
    shape->block_y = gs_clamp(shape->block_y, 0, 1024);
    shape->block_z = gs_clamp(shape->block_z, 0, 1024);
    shape->cluster_blocks = gs_clamp(shape->cluster_blocks, 0, 1024);
    shape->registers = gs_clamp(shape->registers, 0, 1024);
    shape->static_shared = gs_clamp(shape->static_shared, 0, 1 << 24);
    shape->dynamic_shared = gs_clamp(shape->dynamic_shared, 0, 1 << 24);
    if (shape->carveout < 0 || shape->carveout > 100)
        shape->carveout = -1;
}

typedef struct {
    gs_shape_row row;
    const char *group;
    size_t number;
} numbered_shape;

static int by_content(const void *a, const void *b)
{
    const numbered_shape *left = a;
    const numbered_shape *right = b;
    int order = gs_rows_compare(GS_TABLE_SHAPES, &left->row, &right->row, 1);
    return order ? order : strcmp(left->group, right->group);
}

static void name_groups(const gs_builder *builder, numbered_shape *shapes)
{
    GS_EACH(row, builder->trace->meta) {
        if (!gs_text_starts_with(row->key, GS_GROUP_KEY))
            continue;
        int64_t id = strtoll(row->key + strlen(GS_GROUP_KEY), NULL, 10);
        uint32_t number = gs_map_get(&builder->shapes.numbers, (uint64_t)id);
        if (number < builder->shapes.ids.count)
            shapes[number].group = row->value;
    }
}

static numbered_shape *gather_shapes(gs_builder *builder)
{
    static const gs_shape_row missing = {.name = "unknown kernel", .carveout = -1};
    numbered_shape *shapes = gs_alloc(builder->shapes.ids.count, sizeof *shapes);
    for (size_t i = 0; i < builder->shapes.ids.count; i++) {
        const gs_shape_row *row =
            gs_builder_find_row(builder, GS_TABLE_SHAPES, builder->shapes.ids.at[i], 0);
        builder->flaws[GS_FLAW_REFERENCE] += !row;
        shapes[i] = (numbered_shape){row ? *row : missing, "", i};
        bound_shape(&shapes[i].row);
    }
    name_groups(builder, shapes);
    return shapes;
}

static uint32_t *build_shapes(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    size_t count = builder->shapes.ids.count;
    numbered_shape *shapes = gather_shapes(builder);
    gs_sort(shapes, count, sizeof *shapes, by_content);

    uint32_t *indexes = gs_alloc(count, sizeof *indexes);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_content(&shapes[i - 1], &shapes[i])) {
            shapes[i].row.id = (int64_t)trace->shapes.count + 1;
            GS_PUSH(trace->shapes, shapes[i].row);
            GS_PUSH(trace->groups, shapes[i].group);
        }
        indexes[shapes[i].number] = (uint32_t)trace->shapes.count - 1;
    }
    free(shapes);
    return indexes;
}

void gs_build_catalogues(gs_builder *builder)
{
    build_threads(builder);
    uint32_t *apis = build_apis(builder);
    uint32_t *threads = look_up(builder, &builder->threads, &builder->thread_indexes);
    uint32_t *stacks = look_up(builder, &builder->stacks, &builder->frame_indexes);
    uint32_t *shapes = build_shapes(builder);
    GS_EACH(call, builder->trace->calls) {
        call->api = (uint16_t)apis[call->api];
        call->thread = threads[call->thread];
        call->stack = stacks[call->stack];
    }
    GS_EACH(op, builder->trace->ops)
        op->shape = shapes[op->shape];
    free(apis);
    free(threads);
    free(stacks);
    free(shapes);
}
