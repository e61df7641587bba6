/* The memory that CUDA knows of now. For any thread. */
#ifndef GS_CUPTI_FACTS_REGIONS_H
#define GS_CUPTI_FACTS_REGIONS_H

#include "trace/rows.h"

#include <stdbool.h>

typedef struct {
    uintptr_t address; /* or the handle of an array or of physical memory */
    uint64_t bytes;
    gs_memory_kind memory;
    bool is_handle, is_slow_to_read;
    bool is_registered;
    unsigned flags;  /* as the call that made it had them */
    uint64_t serial; /* given by gs_regions_add; 0 in a region that is not known */
} gs_region;

/* It replaces those that it overlaps, which went with their context. */
void gs_regions_add(gs_region region);
/* The one that holds `address`, or a zeroed one. */
gs_region gs_regions_find(uintptr_t address);
/* Leaves alone another that has been given its address meanwhile. */
void gs_regions_remove(const gs_region *region);
/* Before a context goes, and takes with it memory that no call frees. */
void gs_regions_doubt(void);
/* Whether the region is certain to be still there. */
bool gs_regions_vouch_for(const gs_region *region);

#endif
