#include "util/tally.h"

#include "util/numbers.h"

#include <stdlib.h>

gs_tally_entry *gs_tally_add(gs_tally *tally, uint64_t key, uint32_t item, int64_t amount)
{
    uint32_t index = gs_map_number(&tally->index, key);
    if (index == tally->entries.count)
        GS_PUSH(tally->entries, (gs_tally_entry){.first = item});
    gs_tally_entry *entry = &tally->entries.at[index];
    entry->count++;
    entry->total = gs_add(entry->total, amount);
    return entry;
}

const gs_tally_entry *gs_tally_find(const gs_tally *tally, uint64_t key)
{
    uint32_t index = gs_map_get(&tally->index, key);
    return index == GS_NONE ? NULL : &tally->entries.at[index];
}

int64_t gs_tally_total(const gs_tally *tally, uint64_t key)
{
    const gs_tally_entry *entry = gs_tally_find(tally, key);
    return entry ? entry->total : 0;
}

static int by_total(const void *left, const void *right)
{
    const gs_tally_entry *a = left;
    const gs_tally_entry *b = right;
    return a->total != b->total ? GS_ORDER(b->total, a->total) : GS_ORDER(a->first, b->first);
}

gs_tally_entry gs_tally_top(const gs_tally *tally)
{
    gs_tally_entry top = {.first = GS_NONE};
    GS_EACH(entry, tally->entries)
        if (entry == tally->entries.at || by_total(entry, &top) < 0)
            top = *entry;
    return top;
}

void gs_tally_sort(gs_tally *tally)
{
    GS_SORT(tally->entries, by_total);
}

void gs_tally_free(gs_tally *tally)
{
    gs_map_free(&tally->index);
    free(tally->entries.at);
    *tally = (gs_tally){0};
}

gs_tally_entry gs_tally_finish(gs_tally *tally)
{
    gs_tally_entry top = gs_tally_top(tally);
    gs_tally_free(tally);
    return top;
}
