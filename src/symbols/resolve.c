#include "symbols/resolver.h"

#include "util/text.h"

#include <string.h>

static const char *keep_text(gs_trace *trace, const char *text)
{
    char *copy = gs_arena_copy(&trace->arena, text);
    gs_utf8_repair(copy);
    return copy;
}

/* `copied` leads from the resolver's symbols to the trace's, as many frames share an address. */
static void give_symbols(gs_trace *trace, gs_frame *frame, gs_resolution answer, gs_map *copied)
{
    frame->symbol_count = answer.count;
    frame->first_symbol = gs_map_get(copied, (uintptr_t)answer.symbols);
    if (frame->first_symbol != GS_NONE)
        return;
    frame->first_symbol = (uint32_t)trace->symbols.count;
    gs_map_set(copied, (uintptr_t)answer.symbols, frame->first_symbol);
    for (const gs_symbol *each = answer.symbols; each < answer.symbols + answer.count; each++)
        GS_PUSH(trace->symbols, (gs_symbol){keep_text(trace, each->function),
                                            keep_text(trace, each->file), each->line});
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const gs_meta_row *)a)->key, ((const gs_meta_row *)b)->key);
}

static void note_unresolved(gs_trace *trace, const gs_module_row *module, size_t count)
{
    const char *others =
        count > 1 ? gs_arena_print(&trace->arena, " or %zu more modules", count - 1) : "";
    const char *note = gs_arena_print(
        &trace->arena,
        "There are no source lines for %s%s: the file %s. Use 'gapscope record', which stores the "
        "lines in the trace.",
        basename(module->path), others,
        *module->build_id ? "is not here or has been rebuilt" : "has no build id to know it by");
    GS_PUSH(trace->meta, (gs_meta_row){"note.symbols", note});
    GS_SORT(trace->meta, compare_keys);
}

void gs_symbols_resolve(gs_resolver *resolver, gs_trace *trace)
{
    const char *producer = gs_trace_meta(trace, "producer"),
               *program = gs_trace_meta(trace, "program");
    if (gs_trace_meta(trace, GS_META_RESOLVED) || (producer && strcmp(producer, "gapscope") != 0))
        return;
    gs_map copied = {0}, missing = {0};
    const gs_module_row *named = NULL;
    GS_EACH(frame, trace->frames) {
        if (frame->kind != GS_FRAME_NATIVE || frame->symbol_count > 0 || frame->module == GS_NONE)
            continue;
        const gs_module_row *module = &trace->modules.at[frame->module];
        gs_resolution answer = {0};
        if (*module->build_id)
            answer = gs_resolver_find(resolver, module, frame->address);
        if (answer.count > 0)
            give_symbols(trace, frame, answer, &copied);
        if (answer.module_found || *module->path != '/')
            continue;
        gs_map_number(&missing, frame->module);
        if (!named || (program && strcmp(basename(module->path), basename(program)) == 0))
            named = module;
    }
    if (named)
        note_unresolved(trace, named, missing.count);
    gs_map_free(&copied);
    gs_map_free(&missing);
}
