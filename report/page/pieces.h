/* The stretches of time that the timeline shades for a row: its pieces in the main loop's typical
 * iteration, or with no loop in the whole window. Of too many, the longest are kept. */
#ifndef GS_REPORT_PAGE_PIECES_H
#define GS_REPORT_PAGE_PIECES_H

#include "breakdown/listing.h"
#include "report/page/data.h"

/* GPU time, host time and idle time, in this order. */
#define GS_PAGE_MEASURES 3
#define GS_PAGE_MOST_PIECES 16000

/* Of one row and one measure. */
typedef struct {
    gs_span longest;   /* anywhere; one in the loop goes before any outside it */
    bool steady;       /* that one is in the loop */
    int64_t too_short; /* wanted pieces up to this length have been dropped; or 0 */
} gs_piece_track;

typedef struct {
    gs_span span;
    size_t track; /* its row times GS_PAGE_MEASURES, plus its measure */
} gs_kept_piece;

/* Start it zeroed, but for the model. */
typedef struct {
    const gs_model *model;
    GS_LIST(gs_piece_track) tracks;
    GS_LIST(gs_kept_piece) kept;
} gs_page_pieces;

/* Ignores a piece of any other amount. */
void gs_page_pieces_add(gs_page_pieces *pieces, const gs_row_piece *piece);
/* Keeps `most` at most. The rows that have the most pieces lose their shortest. */
void gs_page_pieces_thin(gs_page_pieces *pieces, size_t most);
void gs_page_pieces_free(gs_page_pieces *pieces);

/* Writes a list with GS_PAGE_MEASURES lists for each entry: see TopViewData in top_data.d.ts.
 * Without `all`, each has its longest piece alone. */
void gs_page_pieces_put(gs_page_input *page, const char *key, const gs_page_pieces *pieces,
                        const gs_listing *listing, bool all);

#endif
