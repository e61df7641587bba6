#include "cupti/catalog.h"

#include "cupti/deadline.h"
#include "cupti/loader.h"
#include "cupti/store.h"
#include "cupti/unwind.h"
#include "util/demangle.h"
#include "util/numbers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *function, *file, *scope;
    int line;
} python_line;

static gs_map strings, shapes, modules, frames, stacks, python_indexes;
static struct {
    python_line *at;
    size_t count, capacity;
} python_lines;

/* True if the key is new. */
static bool number(gs_map *map, uint64_t key, int64_t *id)
{
    uint32_t known = gs_map_get(map, key);
    *id = known != GS_NONE ? known : (int64_t)map->count + 1;
    if (known == GS_NONE && gs_map_put(map, key, (uint32_t)*id) < 0)
        *id = 0;
    return known == GS_NONE && *id;
}

int64_t gs_catalog_string(const char *text)
{
    gs_string_row row = {.text = text};
    if (number(&strings, gs_hash_text(0, text), &row.id))
        gs_store_add(GS_TABLE_STRINGS, &row);
    return row.id;
}

int64_t gs_catalog_shape(const gs_shape_row *shape)
{
    gs_shape_row row = *shape;
    row.id = 0;
    row.name = NULL;
    if (!number(&shapes, gs_hash_bytes(gs_hash_text(0, shape->name), &row, sizeof row), &row.id))
        return row.id;
    char *demangled = shape->name ? gs_demangle(shape->name) : NULL;
    row.name = demangled ? demangled : shape->name;
    gs_store_add(GS_TABLE_SHAPES, &row);
    gs_deadline_see_shape(&row);
    free(demangled);
    return row.id;
}

void gs_catalog_add_python_frame(const gs_python_frame_event *frame)
{
    if (gs_map_get(&python_indexes, frame->key) != GS_NONE)
        return;
    if (python_lines.count == python_lines.capacity) {
        size_t capacity = 2 * python_lines.capacity + 256;
        python_line *grown = reallocarray(python_lines.at, capacity, sizeof *grown);
        if (!grown)
            return;
        python_lines.at = grown;
        python_lines.capacity = capacity;
    }
    if (gs_map_put(&python_indexes, frame->key, (uint32_t)python_lines.count) == 0)
        python_lines.at[python_lines.count++] =
            (python_line){strdup(frame->names.function), strdup(frame->names.file),
                          strdup(frame->names.scope), frame->line};
}

static int64_t add_python_frame(int64_t parent, uint64_t key)
{
    gs_frame_row row = {.parent = parent, .kind = GS_FRAME_PYTHON};
    uint32_t index = gs_map_get(&python_indexes, key);
    if (index == GS_NONE)
        return parent;
    if (number(&frames, gs_hash_mix(key, (uint64_t)parent), &row.id)) {
        const python_line *line = &python_lines.at[index];
        gs_store_add(GS_TABLE_FRAMES, &row);
        gs_store_add(GS_TABLE_SYMBOLS, &(gs_symbol_row){row.id, 0, line->function, line->file,
                                                        line->line, line->scope});
    }
    return row.id;
}

static int64_t add_module(uint32_t loaded)
{
    int64_t id = 0;
    if (loaded && number(&modules, loaded, &id)) {
        const gs_module *module = gs_loader_module(loaded);
        const char *name = module->name;
        char path[PATH_MAX];
        bool resolved = *name != '/' && realpath(*name ? name : "/proc/self/exe", path);
        gs_store_add(GS_TABLE_MODULES,
                     &(gs_module_row){id, resolved ? path : name, module->build_id});
    }
    return id;
}

static bool is_in_tracer(uint64_t place)
{
    return GS_PLACE_MODULE(place) && gs_loader_module(GS_PLACE_MODULE(place))->is_tracer;
}

static int64_t add_native_frame(int64_t parent, uint64_t place)
{
    gs_frame_row row = {0, parent, GS_FRAME_NATIVE, add_module(GS_PLACE_MODULE(place)),
                        (int64_t)GS_PLACE_ADDRESS(place)};
    if (number(&frames, gs_hash_bytes(0, &row, sizeof row), &row.id))
        gs_store_add(GS_TABLE_FRAMES, &row);
    return row.id;
}

void gs_catalog_add_stack(const gs_stack_event *stack)
{
    if (gs_map_get(&stacks, stack->key) != GS_NONE)
        return;
    uint32_t innermost = 0;
    while (innermost < stack->native_count && is_in_tracer(stack->frames[innermost]))
        innermost++;
    int64_t frame = 0;
    for (uint32_t i = stack->native_count + stack->python_count; i-- > innermost;)
        frame = i < stack->native_count ? add_native_frame(frame, stack->frames[i])
                                        : add_python_frame(frame, stack->frames[i]);
    gs_map_put(&stacks, stack->key, (uint32_t)frame);
}

int64_t gs_catalog_stack(uint64_t key)
{
    uint32_t frame = gs_map_get(&stacks, key);
    return frame == GS_NONE ? 0 : frame;
}
