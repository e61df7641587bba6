#include "report/top/top.h"

#include "report/top/words.h"
#include "util/text.h"

#include <inttypes.h>

/* A spreadsheet runs a cell that begins like a formula, even a quoted one. */
static void put_text(FILE *stream, const char *text)
{
    gs_arena arena = {0};
    text = gs_text_printable(&arena, text ? text : "");
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@", first) ? ",\"'" : ",\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
    gs_arena_free(&arena);
}

static void put_row(FILE *stream, const gs_breakdown *breakdown, const gs_listing *listing,
                    size_t index)
{
    const gs_listed_row *entry = &listing->entries.at[index];
    const gs_place *place = &entry->label.place;
    fprintf(stream, "%zu,%" PRIu32 ",%" PRIu32 ",%d,%s", index, entry->parent, entry->depth,
            gs_listing_is_leaf(listing, index), gs_row_kind_name(entry->label.kind));
    put_text(stream, entry->label.name);
    put_text(stream, entry->label.full_name);
    put_text(stream, place->function);
    put_text(stream, place->file);
    fprintf(stream, ",%.0" PRId64, place->line);
    for (gs_amount amount = 0; amount < gs_view_amounts(breakdown->by); amount++) {
        fputc(',', stream);
        if (breakdown->iterations)
            fprintf(stream, "%.12g", gs_share(entry->amounts.loop[amount], breakdown->iterations));
    }
    for (gs_amount amount = 0; amount < gs_view_amounts(breakdown->by); amount++)
        fprintf(stream, ",%" PRId64, entry->amounts.all[amount]);
    fputc('\n', stream);
}

void gs_top_csv(FILE *stream, const gs_breakdown *breakdown, const gs_listing *listing)
{
    fputs("row,parent,depth,leaf,kind,name,full_name,function,file,line", stream);
    for (gs_amount amount = 0; amount < gs_view_amounts(breakdown->by); amount++)
        fprintf(stream, ",%s", gs_amount_words_of(amount)->key);
    for (gs_amount amount = 0; amount < gs_view_amounts(breakdown->by); amount++)
        fprintf(stream, ",total_%s", gs_amount_words_of(amount)->key);
    fputc('\n', stream);
    for (size_t i = 1; i < listing->entries.count; i++)
        put_row(stream, breakdown, listing, i);
}
