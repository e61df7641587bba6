#include "util/map.h"

#include <stdlib.h>
#include <string.h>

struct gs_map_slot {
    uint64_t key;
    uint32_t successor; /* the value plus one, so that a zeroed slot is empty */
};

uint64_t gs_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash * 0xff51afd7ed558ccdU ^ value) * 0x9e3779b97f4a7c15U + 1;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return hash ^ hash >> 32;
}

uint64_t gs_hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done,
               size - done < sizeof word ? size - done : sizeof word);
        hash = gs_hash_mix(hash, word);
    }
    return gs_hash_mix(hash, size);
}

uint64_t gs_hash_text(uint64_t hash, const char *text)
{
    return gs_hash_bytes(hash, text, text ? strlen(text) : 0);
}

static struct gs_map_slot *find(const gs_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t at = gs_hash_mix(0, key) & mask;
    while (map->slots[at].successor && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

uint32_t gs_map_get(const gs_map *map, uint64_t key)
{
    return map->capacity ? find(map, key)->successor - 1 : GS_NONE;
}

static int grow(gs_map *map)
{
    gs_map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return -1;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].successor)
            *find(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return 0;
}

int gs_map_put(gs_map *map, uint64_t key, uint32_t value)
{
    if (4 * (map->count + 1) > 3 * map->capacity && grow(map) < 0)
        return -1;
    struct gs_map_slot *slot = find(map, key);
    map->count += !slot->successor;
    *slot = (struct gs_map_slot){key, value + 1};
    return 0;
}

void gs_map_free(gs_map *map)
{
    free(map->slots);
    *map = (gs_map){0};
}
