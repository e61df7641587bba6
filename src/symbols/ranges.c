#include "symbols/ranges.h"

#include "util/numbers.h"

static int compare_ranges(const void *left, const void *right)
{
    const gs_address_range *a = left, *b = right;
    return a->start != b->start ? GS_ORDER(a->start, b->start) : GS_ORDER(a->item, b->item);
}

void gs_address_ranges_sort(gs_address_ranges *ranges)
{
    GS_SORT(*ranges, compare_ranges);
}

const gs_address_range *gs_address_ranges_find(const gs_address_ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < ranges->at[low - 1].end ? &ranges->at[low - 1] : NULL;
}
