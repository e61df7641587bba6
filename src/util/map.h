/* A hash map from 64-bit keys to indexes. Start it zeroed. It reports a lack of memory instead of
 * ending the process, so the recorder can use it too. */
#ifndef GS_UTIL_MAP_H
#define GS_UTIL_MAP_H

#include <stddef.h>
#include <stdint.h>

/* The index of nothing. */
#define GS_NONE UINT32_MAX

typedef struct {
    struct gs_map_slot *slots;
    size_t count, capacity;
} gs_map;

/* GS_NONE for a key that is absent. */
uint32_t gs_map_get(const gs_map *map, uint64_t key);
/* Adds or replaces; `value` is not GS_NONE. Returns -1 when memory runs out. */
int gs_map_put(gs_map *map, uint64_t key, uint32_t value);
void gs_map_free(gs_map *map);

/* Folds a value, bytes or a string (NULL too) into a 64-bit key. Start from 0. */
uint64_t gs_hash_mix(uint64_t hash, uint64_t value);
uint64_t gs_hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t gs_hash_text(uint64_t hash, const char *text);

/* For code that runs in every CUDA call: one multiplication where gs_hash_mix spends three. Its
 * upper bits are the well mixed ones. */
static inline uint64_t gs_hash_fold(uint64_t hash, uint64_t value)
{
    return ((hash << 29 | hash >> 35) ^ value) * UINT64_C(0x9e3779b97f4a7c15);
}

#endif
