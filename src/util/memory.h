/* Allocation for the command. Running out of memory ends it, so the recorder never uses these. */
#ifndef GS_UTIL_MEMORY_H
#define GS_UTIL_MEMORY_H

#include "util/map.h"

#include <stddef.h>

_Noreturn void gs_out_of_memory(void);

/* Zeroed, and never NULL, even for a count of 0. */
void *gs_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* Each is GS_NONE. */
uint32_t *gs_alloc_indexes(size_t count) __attribute__((returns_nonnull));
void *gs_clone(const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
void *gs_grow(void *items, size_t *capacity, size_t size) __attribute__((returns_nonnull));

/* gs_map_put that cannot fail. */
void gs_map_set(gs_map *map, uint64_t key, uint32_t value);
/* Numbers keys 0, 1, 2... in the order in which they first appear. */
uint32_t gs_map_number(gs_map *map, uint64_t key);

/* A growing array. Start it zeroed; release it with free(list.at). */
#define GS_LIST(type)                                                                              \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

/* Appends a value. Pointers into the list do not survive it. */
#define GS_PUSH(list, ...)                                                                         \
    do {                                                                                           \
        if ((list).count == (list).capacity)                                                       \
            (list).at = gs_grow((list).at, &(list).capacity, sizeof(__typeof__(*(list).at)));      \
        (list).at[(list).count] = (__VA_ARGS__);                                                   \
        (list).count++;                                                                            \
    } while (0)

/* Loops with `item` pointing at each element. */
#define GS_EACH(item, list)                                                                        \
    for (__typeof__ (&*(list).at)(item) = (list).at; (item) && (item) < (list).at + (list).count;  \
         (item)++)

#define GS_SORT(list, compare)                                                                     \
    gs_sort((list).at, (list).count, sizeof(__typeof__(*(list).at)), compare)

/* qsort that accepts an empty list and returns at once from a sorted one. */
void gs_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#endif
