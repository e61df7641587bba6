#include "report/top/top.h"

#include "report/json/json.h"
#include "report/top/words.h"

#include <stdlib.h>

static void put_amounts(gs_json *json, const gs_breakdown *breakdown, const gs_amounts *amounts)
{
    gs_amount count = gs_view_amounts(breakdown->by);
    if (breakdown->iterations) {
        gs_json_begin(json, "per_iteration");
        for (gs_amount amount = 0; amount < count; amount++)
            gs_json_real(json, gs_amount_words_of(amount)->key,
                         gs_share(amounts->loop[amount], breakdown->iterations));
        gs_json_end(json);
    } else {
        gs_json_null(json, "per_iteration");
    }
    gs_json_begin(json, "total");
    for (gs_amount amount = 0; amount < count; amount++)
        gs_json_integer(json, gs_amount_words_of(amount)->key, amounts->all[amount]);
    gs_json_end(json);
}

static void put_rows(gs_json *json, const gs_breakdown *breakdown, const gs_listing *listing)
{
    gs_json_begin_list(json, "rows");
    for (size_t i = 1; i < listing->entries.count; i++) {
        const gs_listed_row *entry = &listing->entries.at[i];
        gs_json_begin(json, NULL);
        gs_json_text(json, "name", entry->label.name);
        gs_json_text(json, "kind", gs_row_kind_name(entry->label.kind));
        gs_json_text(json, "full_name", entry->label.full_name);
        gs_json_record(json, "site", &gs_place_record, &entry->label.place);
        gs_json_bool(json, "library", entry->label.library);
        put_amounts(json, breakdown, &entry->amounts);
        gs_json_begin_list(json, "children");
        uint32_t next_depth = i + 1 < listing->entries.count ? entry[1].depth : 1;
        for (uint32_t depth = entry->depth; depth >= next_depth; depth--) {
            gs_json_end_list(json);
            gs_json_end(json);
        }
    }
    gs_json_end_list(json);
}

static void put_memory(gs_json *json, const gs_breakdown *breakdown)
{
    if (breakdown->by != GS_BY_MEMORY) {
        gs_json_null(json, "memory");
        return;
    }
    gs_json_begin(json, "memory");
    gs_json_integer(json, "peak_time_ns", breakdown->memory.peak_time);
    gs_json_integer(json, "pinned_peak_bytes", breakdown->memory.pinned_peak);
    gs_json_bool(json, "cached", breakdown->memory.cache != GS_DIALECT_CUDA);
    gs_json_end(json);
}

void gs_top_json(FILE *stream, const gs_breakdown *breakdown, const gs_listing *listing)
{
    gs_arena arena = {0};
    gs_json json = gs_json_open(stream, GS_JSON_INDENTED);
    gs_json_begin_document(&json, "top");
    gs_json_text(&json, "by", gs_view_name(breakdown->by));
    gs_json_text(&json, "sort", gs_amount_words_of(listing->options.sort)->word);
    gs_json_integer(&json, "processes", breakdown->processes);
    gs_json_integer(&json, "iterations", breakdown->iterations);
    gs_json_record(&json, "loop", &gs_place_record, &breakdown->loop);
    gs_json_begin(&json, "window");
    gs_json_integer(&json, "start_ns", breakdown->window.start);
    gs_json_integer(&json, "end_ns", breakdown->window.end);
    gs_json_end(&json);
    gs_top_notes notes = gs_top_notes_of(&arena, breakdown, &listing->everything);
    gs_json_begin_list(&json, "notes");
    GS_EACH(note, notes)
        gs_json_text(&json, NULL, *note);
    gs_json_end_list(&json);
    put_memory(&json, breakdown);
    put_amounts(&json, breakdown, &listing->entries.at->amounts);
    put_rows(&json, breakdown, listing);
    gs_json_end(&json);
    gs_json_close(&json);
    free((void *)notes.at);
    gs_arena_free(&arena);
}
