#include "cupti/trail.h"

#include "cupti/readable.h"

#include <string.h>

void gs_marks_add(gs_marks *marks, uintptr_t address)
{
    uintptr_t place = (address - (uintptr_t)marks->base) / sizeof address;
    if (address >= (uintptr_t)marks->top || place > UINT16_MAX || marks->count == GS_TRAIL_LENGTH)
        marks->is_spoilt = true;
    else
        marks->places[marks->count++] = (uint16_t)place;
}

size_t gs_marks_room(const gs_marks *marks)
{
    return (sizeof(gs_trail) + marks->count * sizeof *marks->places + 7) / sizeof(uint64_t);
}

/* The products do not wait for one another, which matters in every call. */
GS_READS_OTHERS_MEMORY static uint64_t digest_of(const gs_trail *trail, const uintptr_t *base)
{
    uint64_t digest = 0;
    for (uint32_t i = 0; i < trail->count; i++)
        digest = (digest << 23 | digest >> 41) ^ base[trail->places[i]] * 0x9e3779b97f4a7c15U;
    return digest;
}

void gs_trail_make(gs_trail *trail, const gs_marks *marks, uint64_t key)
{
    trail->key = key;
    trail->count = marks->count;
    memcpy(trail->places, marks->places, marks->count * sizeof *marks->places);
    trail->digest = digest_of(trail, marks->base);
}

bool gs_trail_matches(const gs_trail *trail, const uintptr_t *base)
{
    return digest_of(trail, base) == trail->digest;
}
