/* Totals by key. Start a tally zeroed. */
#ifndef GS_UTIL_TALLY_H
#define GS_UTIL_TALLY_H

#include "util/memory.h"

typedef struct {
    uint32_t first; /* the item with which its key first came; GS_NONE for an empty tally */
    int64_t count, total;
} gs_tally_entry;

typedef struct {
    gs_map index;
    GS_LIST(gs_tally_entry) entries;
} gs_tally;

gs_tally_entry *gs_tally_add(gs_tally *tally, uint64_t key, uint32_t item, int64_t amount);
/* NULL for a key that was never added. */
const gs_tally_entry *gs_tally_find(const gs_tally *tally, uint64_t key);
/* That entry's total, or 0. */
int64_t gs_tally_total(const gs_tally *tally, uint64_t key);
/* The entry with the largest total. */
gs_tally_entry gs_tally_top(const gs_tally *tally);
/* Orders the entries by falling total. Nothing can be added afterwards. */
void gs_tally_sort(gs_tally *tally);
void gs_tally_free(gs_tally *tally);
/* gs_tally_top, then gs_tally_free. */
gs_tally_entry gs_tally_finish(gs_tally *tally);

#endif
