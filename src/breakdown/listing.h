/* A breakdown's rows in the order in which they are shown: filtered, sorted and cut, such that
 * children still sum to their parent. */
#ifndef GS_BREAKDOWN_LISTING_H
#define GS_BREAKDOWN_LISTING_H

#include "breakdown/selection.h"

typedef struct {
    gs_row_label label;
    uint32_t parent; /* GS_NONE for the total */
    uint32_t depth;
    uint32_t end;       /* the entry after the last that lies below it */
    gs_amounts amounts; /* with its children's */
} gs_listed_row;

typedef struct {
    GS_LIST(gs_listed_row) entries; /* the total, and after each entry its children */
    uint32_t *of_row;      /* for each of the breakdown's rows, the leaf that has it; or GS_NONE */
    gs_amounts everything; /* the total before filtering */
    gs_listing_options options;
    gs_breakdown_rows selected; /* these two hold its text */
    gs_arena arena;
} gs_listing;

gs_listing gs_listing_make(const gs_breakdown *breakdown, gs_listing_options options);
void gs_listing_free(gs_listing *listing);

gs_amount gs_view_usual_sort(gs_view view);
/* What the listing is sorted by. */
int64_t gs_listing_weight(const gs_listing *listing, const gs_amounts *amounts);

static inline bool gs_listing_is_leaf(const gs_listing *listing, size_t entry)
{
    return listing->entries.at[entry].end == entry + 1;
}

#endif
