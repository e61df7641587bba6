/* A breakdown's rows in the order in which they are shown: filtered, sorted and cut, such that
 * children still sum to their parent. */
#ifndef GS_BREAKDOWN_LISTING_H
#define GS_BREAKDOWN_LISTING_H

#include "breakdown/breakdown.h"

/* Sorting by the GPU's whole time, busy and idle, in place of one amount. */
#define GS_SORT_TIME GS_AMOUNTS

typedef struct {
    gs_amount sort;
    bool whole; /* by the window's amounts, and not by the main loop's */
    bool flat;  /* each range, function, line, operator or kernel once, with its own amounts */
    const char *match; /* keep only rows that have this text, with those above and below; or NULL */
    int64_t depth;     /* the most levels, or 0 */
    int64_t limit;     /* the most rows, the largest being kept; or 0 */
    double least;      /* the share of the total under which a nested row is left out */
} gs_listing_options;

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
