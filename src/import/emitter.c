#include "import/emitter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int gs_emit(gs_emitter *emitter, gs_table table, const void *row)
{
    if (emitter->result == 0)
        emitter->result = emitter->sink->add(emitter->sink, table, row);
    return emitter->result;
}

void gs_emit_meta(gs_emitter *emitter, const char *key, const char *value)
{
    gs_emit(emitter, GS_TABLE_META, &(gs_meta_row){key, value});
}

void gs_emit_number(gs_emitter *emitter, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    gs_emit_meta(emitter, key, text);
}

static bool is_new(gs_map *ids, uint64_t key, int64_t *id)
{
    size_t known = ids->count;
    *id = (int64_t)gs_map_number(ids, key) + 1;
    return ids->count > known;
}

int64_t gs_emit_string(gs_emitter *emitter, const char *text)
{
    gs_string_row row = {.text = text};
    if (is_new(&emitter->strings, gs_hash_text(0, text), &row.id))
        gs_emit(emitter, GS_TABLE_STRINGS, &row);
    return row.id;
}

static int64_t emit_module(gs_emitter *emitter, const char *path)
{
    gs_module_row row = {.path = path, .build_id = ""};
    if (path && is_new(&emitter->modules, gs_hash_text(0, path), &row.id))
        gs_emit(emitter, GS_TABLE_MODULES, &row);
    return row.id;
}

int64_t gs_emit_frame(gs_emitter *emitter, int64_t parent, const gs_frame_facts *facts)
{
    gs_frame_row row = {0, parent, facts->kind, emit_module(emitter, facts->module),
                        facts->address};
    uint64_t key = gs_hash_mix(gs_hash_bytes(0, &row, sizeof row), (uint64_t)facts->line);
    key = gs_hash_text(gs_hash_text(gs_hash_text(key, facts->function), facts->file), facts->scope);
    if (!is_new(&emitter->frames, key, &row.id))
        return row.id;
    gs_emit(emitter, GS_TABLE_FRAMES, &row);
    if (facts->function)
        gs_emit(
            emitter, GS_TABLE_SYMBOLS,
            &(gs_symbol_row){row.id, 0, facts->function, facts->file, facts->line, facts->scope});
    return row.id;
}

int64_t gs_emit_shape(gs_emitter *emitter, gs_shape_row shape, uint64_t name_key)
{
    const char *name = shape.name;
    shape.name = NULL;
    uint64_t key = gs_hash_bytes(gs_hash_mix(0, name_key), &shape, sizeof shape);
    shape.name = name;
    if (is_new(&emitter->shapes, key, &shape.id))
        gs_emit(emitter, GS_TABLE_SHAPES, &shape);
    return shape.id;
}

bool gs_delay_kind_named(const char *name, int64_t *kind)
{
    static const struct {
        const char *words;
        gs_delay_kind kind;
    } kinds[] = {
        {"lazy", GS_DELAY_LAZY_LOAD},
        {"module load", GS_DELAY_MODULE_LOAD},
        {"compiler", GS_DELAY_COMPILE},
        {"command buffer", GS_DELAY_QUEUE_FULL},
        {"uvm", GS_DELAY_MANAGED_START},
        {"flush", GS_DELAY_TRACER_FLUSH},
        {"buffer request", GS_DELAY_TRACER_BUFFER},
        {"instrumentation", GS_DELAY_TRACER_INSTRUMENT},
        {"resource", GS_DELAY_TRACER_RESOURCE},
    };
    *kind = GS_DELAY_TRACER;
    for (size_t i = GS_COUNT(kinds); i-- > 0;)
        if (strcasestr(name, kinds[i].words))
            *kind = kinds[i].kind;
    /* A profiler older than its CUPTI calls the driver's newer kinds unknown. */
    return *name && !strcasestr(name, "unknown");
}

int gs_emitter_finish(gs_emitter *emitter)
{
    gs_map_free(&emitter->strings);
    gs_map_free(&emitter->modules);
    gs_map_free(&emitter->frames);
    gs_map_free(&emitter->shapes);
    return emitter->result;
}
