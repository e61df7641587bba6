/* Where the time goes: chooses the views that have something to show, and fits them in the page. */
#include "report/page/memory.h"
#include "report/top/words.h"

#include <stdlib.h>

/* Bytes of the page, for all views: without the pieces of their rows, and with them. */
#define ROWS_BUDGET 1000000
#define VIEWS_BUDGET 1400000
#define MOST_ROWS 2000
/* A user must be able to find every sync, so that view may have this many times as many. */
#define SYNC_FACTOR 8
/* A pass over more calls takes a good part of a second, so none goes into libraries. */
#define MOST_CALLS_FOR_LIBRARIES 2000000

typedef GS_LIST(gs_page_view) view_list;

static bool has_kind(const gs_breakdown *breakdown, gs_row_kind kind)
{
    GS_EACH(row, breakdown->rows.list)
        if (row->label.kind == kind)
            return true;
    return false;
}

static bool has_subject(const gs_page_view *view)
{
    bool any = false;
    GS_EACH(row, view->breakdown.rows.list)
        any |= view->breakdown.by == GS_BY_MEMORY
                   ? row->own.all[GS_AMOUNT_AT_PEAK] > 0
                   : row->label.kind != GS_ROW_TOTAL && row->label.kind < GS_ROW_REST;
    return any;
}

static bool add_view(view_list *views, const gs_model *model, gs_view by, bool libraries)
{
    gs_page_view view = gs_page_view_take(model, by, libraries);
    if (!has_subject(&view)) {
        gs_page_view_free(&view);
        return false;
    }
    GS_PUSH(*views, view);
    return true;
}

/* Each is a pass over the trace, and the first tells which others are worth one. */
static view_list take_views(const gs_model *model)
{
    view_list views = {0};
    if (!add_view(&views, model, GS_BY_FUNCTION, false))
        return views;
    const gs_breakdown *first = &views.at->breakdown;
    const bool libraries =
        first->has_libraries &&
        model->window.end_call - model->window.first_call <= MOST_CALLS_FOR_LIBRARIES;
    const bool wanted[GS_VIEWS] = {[GS_BY_RANGE] = first->has_ranges,
                                   [GS_BY_LINE] = first->has_places,
                                   [GS_BY_OPERATOR] = has_kind(first, GS_ROW_OPERATOR),
                                   [GS_BY_KERNEL] = true,
                                   [GS_BY_SYNC] = true,
                                   [GS_BY_MEMORY] = model->trace->allocations.count > 0};
    if (libraries)
        add_view(&views, model, GS_BY_FUNCTION, true);
    for (gs_view by = 0; by < GS_VIEWS; by++)
        if (wanted[by] && add_view(&views, model, by, false) && libraries &&
            (by == GS_BY_LINE || by == GS_BY_SYNC))
            add_view(&views, model, by, true);
    return views;
}

static void put_views(gs_page_input *page, const char *key, const view_list *views, bool pieces)
{
    gs_json_begin_list(&page->json, key);
    GS_EACH(view, *views)
        gs_page_view_put(page, view, pieces);
    gs_json_end_list(&page->json);
}

static size_t size_in_page(const view_list *views, bool pieces)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        gs_out_of_memory();
    gs_page_input draft = {.json = gs_json_open(stream, GS_JSON_IN_PAGE)};
    put_views(&draft, NULL, views, pieces);
    gs_json_close(&draft.json);
    gs_arena_free(&draft.arena);
    if (fclose(stream) != 0)
        gs_out_of_memory();
    free(text);
    return size;
}

static size_t a_third_less(size_t count)
{
    return count * 2 / 3;
}

/* The largest views give way first. */
static void fit_views(view_list *views)
{
    for (size_t limit = MOST_ROWS; limit; limit = a_third_less(limit)) {
        GS_EACH(view, *views) {
            bool syncs = view->breakdown.by == GS_BY_SYNC && !view->libraries;
            gs_page_view_list(view, syncs ? SYNC_FACTOR * limit : limit);
        }
        if (size_in_page(views, false) <= ROWS_BUDGET)
            break;
    }
    for (size_t most = GS_PAGE_MOST_PIECES; most && size_in_page(views, true) > VIEWS_BUDGET;) {
        most = a_third_less(most);
        GS_EACH(view, *views)
            gs_page_pieces_thin(&view->pieces, most);
    }
}

static void put_amount_words(gs_page_input *page)
{
    static const char *const units[] = {
        [GS_UNIT_TIME] = "time", [GS_UNIT_COUNT] = "count", [GS_UNIT_BYTES] = "bytes"};
    gs_json_begin_list(&page->json, "amounts");
    for (gs_amount amount = 0; amount < GS_AMOUNTS; amount++) {
        const gs_amount_words *words = gs_amount_words_of(amount);
        gs_json_begin(&page->json, NULL);
        gs_json_text(&page->json, "word", words->word);
        gs_json_text(&page->json, "heading", words->heading);
        gs_json_text(&page->json, "unit", units[words->unit]);
        gs_json_end(&page->json);
    }
    gs_json_end_list(&page->json);
}

static void put_top(gs_page_input *page, const view_list *views)
{
    const gs_breakdown *first = &views->at->breakdown;
    gs_json_begin(&page->json, "top");
    gs_json_integer(&page->json, "iterations", first->iterations);
    gs_json_bool(&page->json, "hasPlaces", first->has_places);
    put_amount_words(page);
    put_views(page, "views", views, true);
    GS_EACH(view, *views)
        if (view->breakdown.by == GS_BY_MEMORY)
            gs_page_memory(page, "memory", view);
    gs_json_end(&page->json);
}

void gs_page_top(gs_page_input *page)
{
    view_list views = page->model ? take_views(page->model) : (view_list){0};
    fit_views(&views);
    if (views.count)
        put_top(page, &views);
    else
        gs_json_null(&page->json, "top");
    GS_EACH(view, views)
        gs_page_view_free(view);
    free(views.at);
}
