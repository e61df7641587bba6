#include "report/top/top.h"

#include "model/thresholds.h"
#include "report/text/screen.h"
#include "report/top/words.h"
#include "report/wording.h"
#include "util/text.h"
#include "util/units.h"

#include <stdlib.h>

enum {
    MOST_COLUMNS = 8,
    COLUMN_GAP = 2,
    INDENT = 2,
    LONGEST_NAME = 100,
    WIDTH = 120,
};

typedef struct {
    gs_amount amount;
    bool in_all; /* it gives the window's total even beside figures for an iteration */
    const char *heading;
} column;

static const column usual_columns[] = {{GS_AMOUNT_HOST},     {GS_AMOUNT_GPU},   {GS_AMOUNT_IDLE},
                                       {GS_AMOUNT_LAUNCHES}, {GS_AMOUNT_SYNCS}, {GS_AMOUNT_COPIED},
                                       {GS_AMOUNTS}};
static const column kernel_columns[] = {{GS_AMOUNT_GPU},
                                        {GS_AMOUNT_OPERATIONS},
                                        {GS_AMOUNT_IDLE},
                                        {GS_AMOUNT_GPU, true, "GPU in all"},
                                        {GS_AMOUNT_OPERATIONS, true, "runs in all"},
                                        {GS_AMOUNTS}};
static const column sync_columns[] = {{GS_AMOUNT_SYNCS},
                                      {GS_AMOUNT_HOST},
                                      {GS_AMOUNT_WAIT},
                                      {GS_AMOUNT_IDLE},
                                      {GS_AMOUNT_SYNCS, true, "syncs in all"},
                                      {GS_AMOUNTS}};
static const column memory_columns[] = {
    {GS_AMOUNT_AT_PEAK, true}, {GS_AMOUNT_UNFREED, true}, {GS_AMOUNT_ALLOCATIONS, true},
    {GS_AMOUNT_ALLOCATED},     {GS_AMOUNT_FREED},         {GS_AMOUNTS}};

typedef struct {
    gs_screen screen;
    const gs_breakdown *breakdown;
    const gs_listing *listing;
    column columns[MOST_COLUMNS];
    size_t widths[MOST_COLUMNS];
    size_t count;
} table;

static const char *cell(table *t, const column *of, const gs_amounts *amounts)
{
    gs_arena *arena = &t->screen.arena;
    bool whole = of->in_all || t->listing->options.whole;
    int64_t sum = whole ? amounts->all[of->amount] : amounts->loop[of->amount];
    int64_t parts = whole ? 1 : t->breakdown->iterations;
    int64_t each = sum / parts + (sum % parts * 2 >= parts);
    gs_amount_unit unit = gs_amount_words_of(of->amount)->unit;
    if (!sum)
        return "-";
    if (unit == GS_UNIT_COUNT)
        return gs_arena_copy(arena, gs_rate_text(gs_share(sum, parts)).text);
    return gs_arena_copy(arena,
                         (unit == GS_UNIT_TIME ? gs_time_text(each) : gs_bytes_text(each)).text);
}

static const char *heading(const column *of)
{
    return of->heading ? of->heading : gs_amount_words_of(of->amount)->heading;
}

/* One that would be empty, or repeat another, is left out. */
static void add_column(table *t, column added)
{
    const gs_listing *listing = t->listing;
    for (size_t i = 0; i < t->count; i++)
        if (t->columns[i].amount == added.amount && (listing->options.whole || !added.heading))
            return;
    if (strcmp(cell(t, &added, &listing->entries.at->amounts), "-") == 0)
        return;
    size_t *width = &t->widths[t->count];
    *width = strlen(heading(&added));
    GS_EACH(entry, listing->entries)
        *width = (size_t)gs_max((int64_t)*width, (int64_t)strlen(cell(t, &added, &entry->amounts)));
    t->columns[t->count++] = added;
}

static void choose_columns(table *t)
{
    gs_view by = t->breakdown->by;
    for (const column *each = by == GS_BY_KERNEL   ? kernel_columns
                              : by == GS_BY_SYNC   ? sync_columns
                              : by == GS_BY_MEMORY ? memory_columns
                                                   : usual_columns;
         each->amount != GS_AMOUNTS; each++)
        add_column(t, *each);
    if (t->listing->options.sort != GS_SORT_TIME)
        add_column(t, (column){t->listing->options.sort});
}

static bool has_only_child(const gs_listing *listing, size_t index)
{
    return !gs_listing_is_leaf(listing, index) &&
           listing->entries.at[index + 1].end == listing->entries.at[index].end;
}

static const char *row_text(gs_arena *arena, const gs_row_label *label)
{
    const char *where = gs_row_where(arena, label);
    const char *name = gs_text_printable(arena, label->name);
    size_t length = strnlen(name, LONGEST_NAME);
    while ((name[length] & 0xc0) == 0x80)
        length++;
    return gs_arena_print(arena, "%.*s%s%s%s", (int)length, name, name[length] ? "..." : "",
                          *where ? " " : "", gs_text_printable(arena, where));
}

/* Rows with one child each have the same figures, and share them. Among such rows, a library's
 * functions are only its way inwards. Returns the last of them. */
static size_t put_names(table *t, size_t index, size_t margin)
{
    const gs_listing *listing = t->listing;
    FILE *stream = t->screen.stream;
    for (size_t at = margin;; index++) {
        const gs_row_label *label = &listing->entries.at[index].label;
        bool last = !index || !has_only_child(listing, index);
        if (last || !label->library || label->kind != GS_ROW_FUNCTION ||
            listing->entries.at[index + 1].label.kind != GS_ROW_FUNCTION) {
            const char *text = row_text(&t->screen.arena, label);
            size_t width = gs_screen_width(text);
            if (at > margin && at + strlen(" > ") + width > WIDTH) {
                fprintf(stream, "\n%*s", (int)margin, "");
                at = margin + 1;
            }
            fprintf(stream, "%s%s", at > margin ? " > " : "", text);
            at += strlen(" > ") + width;
        }
        if (last)
            return index;
    }
}

static bool is_shown(table *t, const gs_listed_row *entry)
{
    const gs_amounts *total = &t->listing->everything;
    if (entry->label.kind == GS_ROW_REST && !entry->amounts.all[GS_AMOUNT_HOST] &&
        !gs_exceeds(gs_listing_weight(t->listing, &entry->amounts), GS_NEGLIGIBLE,
                    gs_listing_weight(t->listing, total)))
        return false;
    for (size_t i = 0; i < t->count; i++)
        if (strcmp(cell(t, &t->columns[i], &entry->amounts), "-") != 0)
            return true;
    return false;
}

static void put_rows(table *t)
{
    const gs_listing *listing = t->listing;
    FILE *stream = t->screen.stream;
    size_t *margins = gs_alloc(listing->entries.count, sizeof *margins);
    size_t figures = 0;
    for (size_t i = 0; i < t->count; i++) {
        fprintf(stream, "%*s%*s", (int)t->widths[i], heading(&t->columns[i]), COLUMN_GAP, "");
        figures += t->widths[i] + COLUMN_GAP;
    }
    fprintf(stream, "%s\n",
            t->breakdown->by == GS_BY_MEMORY ? "line" : gs_view_name(t->breakdown->by));
    for (size_t index = 0; index < listing->entries.count; index++) {
        const gs_listed_row *entry = &listing->entries.at[index];
        if (index && !is_shown(t, entry)) {
            index = entry->end - 1;
            continue;
        }
        for (size_t i = 0; i < t->count; i++)
            fprintf(stream, "%*s%*s", (int)t->widths[i], cell(t, &t->columns[i], &entry->amounts),
                    COLUMN_GAP, "");
        size_t margin = entry->depth > 1 ? margins[entry->parent] + INDENT : figures;
        fprintf(stream, "%*s", (int)(margin - figures), "");
        index = put_names(t, index, margin);
        margins[index] = margin;
        fputc('\n', stream);
    }
    free(margins);
}

static void put_hints(table *t)
{
    gs_arena *arena = &t->screen.arena;
    bool cut = false;
    bool inside = false;
    GS_EACH(entry, t->listing->entries) {
        cut |= entry->label.kind == GS_ROW_MORE;
        inside |= entry->label.library;
    }
    const char *text = cut ? "--all shows every row." : NULL;
    if (t->listing->options.loop_only)
        text = gs_wording_join(arena, text, " ", "--total gives the whole run.");
    if (t->breakdown->has_libraries && !inside && t->breakdown->by != GS_BY_RANGE &&
        t->breakdown->by != GS_BY_OPERATOR)
        text = gs_wording_join(arena, text, " ", "--libraries goes into installed packages.");
    if (text)
        gs_screen_newline(&t->screen);
    gs_screen_paragraph(&t->screen, GS_INK_FAINT, 0, text);
}

static const char *scope_text(table *t)
{
    const gs_listing *listing = t->listing;
    gs_arena *arena = &t->screen.arena;
    if (t->breakdown->by != GS_BY_MEMORY)
        return gs_top_scope(arena, t->breakdown, listing->options.whole);
    const char *summary = gs_top_memory(arena, t->breakdown, &listing->everything);
    bool churns = listing->entries.at->amounts.loop[GS_AMOUNT_ALLOCATIONS] > 0;
    return gs_wording_join(arena, summary, " ",
                           churns && !listing->options.whole
                               ? "Below, `allocated` and `freed` are for each iteration."
                               : NULL);
}

void gs_top_text(FILE *stream, const gs_breakdown *breakdown, const gs_listing *listing)
{
    table t = {gs_screen_open(stream), breakdown, listing};
    gs_arena *arena = &t.screen.arena;
    gs_screen_paragraph(&t.screen, GS_INK_STRONG, 0, scope_text(&t));
    gs_top_notes notes = gs_top_notes_of(arena, breakdown, &listing->everything);
    GS_EACH(note, notes)
        gs_screen_paragraph(&t.screen, GS_INK_WARNING, 0, gs_arena_print(arena, "Note: %s", *note));
    free((void *)notes.at);
    const char *match = listing->options.match;
    if (match)
        gs_screen_paragraph(&t.screen, GS_INK_PLAIN, 0,
                            gs_arena_print(arena,
                                           listing->entries.count > 1
                                               ? "Only what lies in rows with '%s' is counted."
                                               : "No row has '%s'.",
                                           match));
    choose_columns(&t);
    if (t.count && listing->entries.count > 1) {
        gs_screen_newline(&t.screen);
        put_rows(&t);
        put_hints(&t);
    }
    gs_screen_close(&t.screen);
}
