/* Filters and flattens a breakdown's rows. */
#ifndef GS_BREAKDOWN_SELECTION_H
#define GS_BREAKDOWN_SELECTION_H

#include "breakdown/breakdown.h"

/* Copies the amounts at and below the rows that have `match`, in any case, in their name, function
 * or place; with NULL, all. With `flat` each goes to the nearest row of the view's own kind, and
 * those stand side by side. Returns each row's copy or GS_NONE, which the caller frees. */
uint32_t *gs_rows_select(gs_breakdown_rows *selected, const gs_breakdown *breakdown,
                         const char *match, bool flat);

#endif
