/* Address ranges that can be searched: those of functions, or of compilation units. */
#ifndef GS_SYMBOLS_RANGES_H
#define GS_SYMBOLS_RANGES_H

#include "util/memory.h"

#include <stdint.h>

typedef struct {
    uint64_t start, end;
    uint64_t item; /* among ranges with one start, the greatest is found */
} gs_address_range;

typedef GS_LIST(gs_address_range) gs_address_ranges;

void gs_address_ranges_sort(gs_address_ranges *ranges);
/* In sorted ranges; NULL where none holds the address. */
const gs_address_range *gs_address_ranges_find(const gs_address_ranges *ranges, uint64_t address);

#endif
