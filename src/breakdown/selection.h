/* Filters and flattens a breakdown's rows. */
#ifndef GS_BREAKDOWN_SELECTION_H
#define GS_BREAKDOWN_SELECTION_H

#include "breakdown/breakdown.h"

/* Sorting by the GPU's whole time, busy and idle, in place of one amount. */
#define GS_SORT_TIME GS_AMOUNTS

typedef struct {
    gs_amount sort;
    bool whole;     /* by the window's amounts, and not by the main loop's */
    bool flat;      /* each range, function, line, operator or kernel once, with its own amounts */
    bool loop_only; /* without `whole`: leave out what has no part in the main loop */
    const char *match; /* keep only rows that have this text, with those above and below; or NULL */
    int64_t depth;     /* the most levels, or 0 */
    int64_t limit;     /* the most rows, the largest being kept; or 0 */
    double least;      /* the share of the total under which a nested row is left out */
} gs_listing_options;

/* Copies the rows as `match`, `loop_only` and `flat` ask. Returns each row's copy or GS_NONE, which
 * the caller frees. */
uint32_t *gs_rows_select(gs_breakdown_rows *selected, const gs_breakdown *breakdown,
                         const gs_listing_options *options);

#endif
