/* What the outputs of a breakdown call its amounts and rows, and what they must say beside them. */
#ifndef GS_REPORT_TOP_WORDS_H
#define GS_REPORT_TOP_WORDS_H

#include "breakdown/listing.h"

typedef enum {
    GS_UNIT_TIME,
    GS_UNIT_COUNT,
    GS_UNIT_BYTES,
} gs_amount_unit;

typedef struct {
    const char *key;     /* in JSON and CSV */
    const char *word;    /* after --sort */
    const char *heading; /* of a column */
    gs_amount_unit unit;
} gs_amount_words;

/* Accepts GS_SORT_TIME. */
const gs_amount_words *gs_amount_words_of(gs_amount amount);
/* How many amounts, from the first, a view has. */
gs_amount gs_view_amounts(gs_view view);

/* What follows a row's name: its function or its place, whichever the name leaves out; or "". */
const char *gs_row_where(gs_arena *arena, const gs_row_label *label);

/* What the figures are of, in a sentence or two. */
const char *gs_top_scope(gs_arena *arena, const gs_breakdown *breakdown, bool whole);
/* The peak, the churn and what was never freed; NULL where nothing was allocated. */
const char *gs_top_memory(gs_arena *arena, const gs_breakdown *breakdown, const gs_amounts *total);

typedef GS_LIST(const char *) gs_top_notes;

/* What the trace lacks for this view, and how to get it. The caller frees `at`. */
gs_top_notes gs_top_notes_of(gs_arena *arena, const gs_breakdown *breakdown,
                             const gs_amounts *total);

#endif
