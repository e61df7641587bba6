#include "util/heap.h"

#include <stdbool.h>

static bool less(gs_heap_entry a, gs_heap_entry b)
{
    return a.key < b.key || (a.key == b.key && a.value < b.value);
}

void gs_heap_push(gs_heap *heap, int64_t key, uint64_t value)
{
    gs_heap_entry entry = {key, value};
    size_t at = heap->count;
    GS_PUSH(*heap, entry);
    for (; at > 0 && less(entry, heap->at[(at - 1) / 2]); at = (at - 1) / 2)
        heap->at[at] = heap->at[(at - 1) / 2];
    heap->at[at] = entry;
}

gs_heap_entry gs_heap_pop(gs_heap *heap)
{
    gs_heap_entry least = heap->at[0];
    gs_heap_entry last = heap->at[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && less(heap->at[child + 1], heap->at[child]))
            child++;
        if (!less(heap->at[child], last))
            break;
        heap->at[at] = heap->at[child];
    }
    heap->at[at] = last;
    return least;
}
