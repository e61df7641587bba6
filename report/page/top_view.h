/* One of the views of `gapscope top`, as the page has it. */
#ifndef GS_REPORT_PAGE_TOP_VIEW_H
#define GS_REPORT_PAGE_TOP_VIEW_H

#include "report/page/pieces.h"

typedef struct {
    gs_breakdown breakdown;
    bool libraries;
    gs_listing listing; /* has no entries until the view is listed */
    gs_page_pieces pieces;
    GS_LIST(gs_row_piece) blocks; /* their lives, in a view by memory */
} gs_page_view;

/* A pass over the trace. */
gs_page_view gs_page_view_take(const gs_model *model, gs_view by, bool libraries);
/* Lists about `limit` rows at most. It may be called again, with a lower limit. */
void gs_page_view_list(gs_page_view *view, size_t limit);
/* Writes TopViewData of top_data.d.ts into the open list; `pieces` as gs_page_pieces_put's `all`.
 */
void gs_page_view_put(gs_page_input *page, const gs_page_view *view, bool pieces);
void gs_page_view_free(gs_page_view *view);

#endif
