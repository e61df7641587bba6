/* Zeroed blocks that are already in memory, for CUPTI's records and for our own. Clearing a fresh
 * buffer, or faulting it in, would stall the program's thread for a millisecond.
 *
 * Taking and giving use no lock, so a real-time thread never waits for one of ours. */
#ifndef GS_CUPTI_POOL_H
#define GS_CUPTI_POOL_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GS_BLOCK_SIZE ((size_t)128 * 1024)

typedef struct gs_block {
    struct gs_block *_Atomic next; /* these three are the holder's */
    _Atomic size_t used;
    _Atomic int64_t lent_at;
    uint32_t number;
    _Atomic uint32_t next_free;
    alignas(64) uint8_t data[GS_BLOCK_SIZE];
} gs_block;

/* Makes a new block if none is spare. NULL without memory. Safe in a signal handler. */
gs_block *gs_pool_take(void);
/* Clears the first `dirty` bytes. */
void gs_pool_give(gs_block *block, size_t dirty);
/* Makes spare blocks ahead of need. */
void gs_pool_stock(void);
/* Whether so much is waiting for the collector that more should be dropped. */
bool gs_pool_is_strained(void);
/* All blocks, numbered from 1. One that is still being made is NULL. */
uint32_t gs_pool_count(void);
gs_block *gs_pool_block(uint32_t number);

#endif
