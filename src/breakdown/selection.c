#include "breakdown/selection.h"

#include "model/place.h"

#include <stdlib.h>
#include <strings.h>

static bool has_text(const gs_row_label *label, const char *text)
{
    /* It is named for the rows on either side, but lies in neither. */
    if (label->kind == GS_ROW_HOST_CODE && !gs_place_known(&label->place))
        return strncasecmp(label->name, text, strlen(text)) == 0;
    gs_place_label place = gs_place_text(&label->place);
    const char *texts[] = {label->name, label->full_name, label->place.function, label->place.file,
                           place.text};
    for (size_t i = 0; i < GS_COUNT(texts); i++)
        if (texts[i] && strcasestr(texts[i], text))
            return true;
    return false;
}

static gs_row_kind own_kind(gs_view view)
{
    switch (view) {
    case GS_BY_RANGE:
        return GS_ROW_RANGE;
    case GS_BY_FUNCTION:
        return GS_ROW_FUNCTION;
    case GS_BY_OPERATOR:
        return GS_ROW_OPERATOR;
    case GS_BY_KERNEL:
        return GS_ROW_WORK;
    default:
        return GS_ROW_LINE;
    }
}

uint32_t *gs_rows_select(gs_breakdown_rows *selected, const gs_breakdown *breakdown,
                         const gs_listing_options *options)
{
    static const gs_amounts none;
    const char *match = options->match;
    bool flat = options->flat;
    size_t count = breakdown->rows.list.count;
    uint32_t *copies = gs_alloc(count, sizeof *copies);
    bool *matches = gs_alloc(count, sizeof *matches);
    gs_rows_merge(selected, &(gs_breakdown_rows){0});
    for (size_t i = 1; i < count; i++) {
        const gs_breakdown_row *row = &breakdown->rows.list.at[i];
        matches[i] = !match || matches[row->parent] || has_text(&row->label, match);
        uint32_t parent = copies[row->parent];
        bool joins = flat && parent && row->label.kind != own_kind(breakdown->by);
        copies[i] = joins ? parent : gs_rows_child(selected, flat ? 0 : parent, &row->label);
        if (matches[i] &&
            (!options->loop_only || memcmp(row->own.loop, none.loop, sizeof none.loop) != 0))
            gs_amounts_add(&selected->list.at[copies[i]].own, &row->own);
    }
    for (size_t i = 0; i < count; i++)
        if (!matches[i])
            copies[i] = GS_NONE;
    free(matches);
    return copies;
}
