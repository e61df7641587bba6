#include "util/memory.h"

#include "util/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void gs_out_of_memory(void)
{
    fputs("gapscope: out of memory. Record a shorter run (--duration), or use a larger machine.\n",
          stderr);
    _Exit(GS_BAD_TRACE);
}

void *gs_alloc(size_t count, size_t size)
{
    void *items = calloc(count ? count : 1, size);
    if (!items)
        gs_out_of_memory();
    return items;
}

uint32_t *gs_alloc_indexes(size_t count)
{
    return memset(gs_alloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

void *gs_clone(const void *items, size_t count, size_t size)
{
    void *copy = gs_alloc(count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

void *gs_grow(void *items, size_t *capacity, size_t size)
{
    *capacity += *capacity / 2 + 8;
    void *grown = reallocarray(items, *capacity, size);
    if (!grown)
        gs_out_of_memory();
    return grown;
}

void gs_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    const char *item = items;
    for (size_t i = 1; i < count; i++, item += size)
        if (compare(item, item + size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
}

void gs_map_set(gs_map *map, uint64_t key, uint32_t value)
{
    if (gs_map_put(map, key, value) < 0)
        gs_out_of_memory();
}

uint32_t gs_map_number(gs_map *map, uint64_t key)
{
    uint32_t number = gs_map_get(map, key);
    if (number == GS_NONE) {
        number = (uint32_t)map->count;
        gs_map_set(map, key, number);
    }
    return number;
}
