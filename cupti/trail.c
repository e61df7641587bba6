#include "cupti/trail.h"

/* The stack is read across the frames of other functions, on purpose. */
#define READS_THE_STACK __attribute__((no_sanitize("address", "thread")))

static bool is_among(uintptr_t value, void *const *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (value == (uintptr_t)addresses[i])
            return true;
    return false;
}

/* A stale copy of a return address cannot be told from the live one, so every copy is marked. That
 * can make a trail miss, but not match another stack. */
READS_THE_STACK void gs_trail_learn(gs_trail *trail, const uintptr_t *base, const uintptr_t *top,
                                    void *const *addresses, size_t count)
{
    trail->base = NULL;
    trail->count = 0;
    trail->depth = (uint32_t)count;
    uintptr_t lowest = UINTPTR_MAX;
    for (size_t i = 0; i < count; i++)
        if ((uintptr_t)addresses[i] < lowest)
            lowest = (uintptr_t)addresses[i];
    size_t found = 0;
    for (const uintptr_t *word = base; found < count; word++) {
        if (word >= top || trail->count == GS_TRAIL_LENGTH)
            return;
        if (*word < lowest || !is_among(*word, addresses, count))
            continue;
        trail->marks[trail->count].place = (uintptr_t)(word - base);
        trail->marks[trail->count++].value = *word;
        found += *word == (uintptr_t)addresses[found];
    }
    trail->base = count ? base : NULL;
}

READS_THE_STACK void gs_trail_prune(gs_trail *trail)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < trail->count; i++)
        if (trail->base[trail->marks[i].place] == trail->marks[i].value)
            trail->marks[kept++] = trail->marks[i];
    trail->count = kept;
    if (kept < trail->depth)
        trail->base = NULL; /* a frame has changed its size */
}

READS_THE_STACK bool gs_trail_matches(const gs_trail *trail, const uintptr_t *base)
{
    if (trail->base != base)
        return false;
    for (uint32_t i = 0; i < trail->count; i++)
        if (base[trail->marks[i].place] != trail->marks[i].value)
            return false;
    return true;
}
