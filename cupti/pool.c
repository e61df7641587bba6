#include "cupti/pool.h"

#include <string.h>
#include <sys/mman.h>

enum {
    SPARE = 32,
    STRAINED = 2048,
    CAPACITY = 8192
};

static gs_block *_Atomic blocks[CAPACITY + 1]; /* by number, from 1 */
static _Atomic uint32_t made;
static _Atomic int spare;
/* The top of the stack of spare blocks: its number, under a count of changes that keeps a stale
 * compare-and-swap from succeeding. */
static _Atomic uint64_t top;

static uint64_t changed(uint64_t old, uint32_t number)
{
    return ((old >> 32) + 1) << 32 | number;
}

static gs_block *make(void)
{
    if (made >= CAPACITY)
        return NULL;
    gs_block *block = mmap(NULL, sizeof *block, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    block->number = ++made;
    if (block->number > CAPACITY) {
        munmap(block, sizeof *block);
        return NULL;
    }
    /* Otherwise a fork would make each page fault again on its next write. */
    madvise(block, sizeof *block, MADV_WIPEONFORK);
    blocks[block->number] = block;
    return block;
}

gs_block *gs_pool_take(void)
{
    for (uint64_t old = top; (uint32_t)old;) {
        gs_block *block = blocks[(uint32_t)old];
        if (atomic_compare_exchange_weak(&top, &old, changed(old, block->next_free))) {
            spare--;
            return block;
        }
    }
    return make();
}

void gs_pool_give(gs_block *block, size_t dirty)
{
    memset(block->data, 0, dirty);
    block->next = NULL;
    block->used = 0;
    uint64_t old = top;
    do
        block->next_free = (uint32_t)old;
    while (!atomic_compare_exchange_weak(&top, &old, changed(old, block->number)));
    spare++;
}

void gs_pool_stock(void)
{
    for (gs_block *block; spare < SPARE && (block = make());)
        gs_pool_give(block, 0);
}

bool gs_pool_is_strained(void)
{
    return (int)made - spare > STRAINED;
}

uint32_t gs_pool_count(void)
{
    uint32_t count = made;
    return count < CAPACITY ? count : CAPACITY;
}

gs_block *gs_pool_block(uint32_t number)
{
    return blocks[number];
}
