/* Modules, frames and symbols. */
#include "trace/builder/staging.h"
#include "trace/limits.h"

#include <stdlib.h>

static void build_modules(gs_builder *builder, gs_map *indexes)
{
    gs_trace *trace = builder->trace;
    GS_EACH_ROW(gs_module_row, row, builder, GS_TABLE_MODULES)
        if (row->id && gs_map_number(indexes, (uint64_t)row->id) == trace->modules.count)
            GS_PUSH(trace->modules, *row);
}

/* The rows are sorted by id, so a parent that has no index yet is missing or closes a cycle. */
static void build_frames(gs_builder *builder, const gs_map *modules)
{
    gs_trace *trace = builder->trace;
    uint32_t *depths = gs_alloc(builder->rows[GS_TABLE_FRAMES].count, sizeof *depths);
    GS_EACH_ROW(gs_frame_row, row, builder, GS_TABLE_FRAMES) {
        uint32_t parent = gs_map_get(&builder->frame_indexes, (uint64_t)row->parent);
        size_t index = trace->frames.count;
        if (!row->id || gs_map_number(&builder->frame_indexes, (uint64_t)row->id) != index)
            continue;
        if (parent != GS_NONE && depths[parent] + 1 >= GS_MAX_STACK_DEPTH)
            parent = GS_NONE;
        builder->flaws[GS_FLAW_STACK] += row->parent && parent == GS_NONE;
        depths[index] = parent == GS_NONE ? 0 : depths[parent] + 1;
        gs_frame frame = {
            .address = (uint64_t)row->address,
            .parent = parent,
            .module = gs_map_get(modules, (uint64_t)row->module),
            .kind = (gs_frame_kind)row->kind,
        };
        GS_PUSH(trace->frames, frame);
    }
    free(depths);
}

static void build_symbols(gs_builder *builder)
{
    gs_trace *trace = builder->trace;
    const gs_symbol_row *previous = NULL;
    GS_EACH_ROW(gs_symbol_row, row, builder, GS_TABLE_SYMBOLS) {
        uint32_t index = gs_map_get(&builder->frame_indexes, (uint64_t)row->frame);
        bool repeats = previous && previous->frame == row->frame && previous->depth == row->depth;
        previous = row;
        if (index == GS_NONE || repeats)
            continue;
        gs_frame *frame = &trace->frames.at[index];
        if (frame->symbol_count == GS_MAX_STACK_DEPTH)
            continue;
        if (frame->symbol_count++ == 0)
            frame->first_symbol = (uint32_t)trace->symbols.count;
        gs_symbol symbol = {row->function, row->file, (uint32_t)gs_clamp(row->line, 0, INT32_MAX),
                            *row->scope ? row->scope : NULL};
        GS_PUSH(trace->symbols, symbol);
    }
}

void gs_build_stacks(gs_builder *builder)
{
    gs_map modules = {0};
    build_modules(builder, &modules);
    build_frames(builder, &modules);
    gs_map_free(&modules);
    build_symbols(builder);
}
