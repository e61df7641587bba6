/* A line for each leaf: the names down to it, divided by semicolons, then a space and a number. */
#include "report/top/top.h"

#include "report/top/words.h"
#include "util/text.h"

#include <inttypes.h>

/* Flame-graph tools take a number that ends a name for a second count, and `#` for a comment. */
static const char *frame_text(gs_arena *arena, const gs_row_label *label)
{
    const char *where = gs_row_where(arena, label);
    char *text = gs_text_printable(
        arena, *where ? gs_arena_print(arena, "%s (%s)", label->name, where) : label->name);
    for (char *at = text; (at = strchr(at, ';'));)
        *at = ',';
    char *space = strrchr(text, ' ');
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    return *text == '#' ? gs_arena_print(arena, "_%s", text) : text;
}

void gs_top_folded(FILE *stream, const gs_breakdown *breakdown, const gs_listing *listing)
{
    (void)breakdown;
    gs_arena arena = {0};
    const char *path[GS_DEEPEST_ROW + 2];
    for (size_t i = 1; i < listing->entries.count; i++) {
        const gs_listed_row *entry = &listing->entries.at[i];
        int64_t weight = gs_listing_weight(listing, &entry->amounts);
        path[entry->depth] = frame_text(&arena, &entry->label);
        if (!gs_listing_is_leaf(listing, i) || weight <= 0)
            continue;
        uint32_t last = entry->depth - (entry->label.kind == GS_ROW_SELF && entry->depth > 1);
        for (uint32_t depth = 1; depth <= last; depth++)
            fprintf(stream, "%s%c", path[depth], depth < last ? ';' : ' ');
        fprintf(stream, "%" PRId64 "\n", weight);
    }
    gs_arena_free(&arena);
}
