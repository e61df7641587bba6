#include "cupti/facts/regions.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

/* Only the program's threads take it, so none waits for a thread of lower priority than its own. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static _Atomic uint64_t last_serial, last_doubtful;

static uintptr_t last_byte(const gs_region *region)
{
    return region->address + (region->is_handle || !region->bytes ? 0 : region->bytes - 1);
}

/* Regions that overlap are equal. */
static int by_place(const void *a, const void *b)
{
    const gs_region *left = a, *right = b;
    return (left->address > last_byte(right)) - (last_byte(left) < right->address);
}

static gs_region *overlapping(const gs_region *region)
{
    gs_region **node = tfind(region, &tree, by_place);
    return node ? *node : NULL;
}

static void discard(gs_region *region)
{
    tdelete(region, &tree, by_place);
    free(region);
}

void gs_regions_add(gs_region region)
{
    gs_region *kept = malloc(sizeof *kept);
    if (!kept)
        return;
    pthread_mutex_lock(&lock);
    for (gs_region *stale; (stale = overlapping(&region));)
        discard(stale);
    *kept = region;
    kept->serial = ++last_serial;
    if (!tsearch(kept, &tree, by_place))
        free(kept);
    pthread_mutex_unlock(&lock);
}

gs_region gs_regions_find(uintptr_t address)
{
    pthread_mutex_lock(&lock);
    const gs_region *found = overlapping(&(gs_region){.address = address});
    gs_region region = found ? *found : (gs_region){0};
    pthread_mutex_unlock(&lock);
    return region;
}

void gs_regions_remove(const gs_region *region)
{
    pthread_mutex_lock(&lock);
    gs_region *found = overlapping(region);
    if (found && found->serial == region->serial)
        discard(found);
    pthread_mutex_unlock(&lock);
}

void gs_regions_doubt(void)
{
    last_doubtful = last_serial;
}

/* The program can unmap memory that it has registered. */
bool gs_regions_vouch_for(const gs_region *region)
{
    return region->serial > last_doubtful && !region->is_registered && !region->is_handle;
}
