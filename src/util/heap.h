/* A priority queue of indexes. Start it zeroed; release it with free(heap.at). */
#ifndef GS_UTIL_HEAP_H
#define GS_UTIL_HEAP_H

#include "util/memory.h"

typedef struct {
    int64_t key;
    uint64_t value; /* breaks ties, so the order never depends on that of insertion */
} gs_heap_entry;

/* The least entry is at[0]. */
typedef GS_LIST(gs_heap_entry) gs_heap;

void gs_heap_push(gs_heap *heap, int64_t key, uint64_t value);
gs_heap_entry gs_heap_pop(gs_heap *heap);

#endif
