/* The life of each block of memory, from the calls that allocate and free. */
#ifndef GS_BREAKDOWN_BLOCKS_H
#define GS_BREAKDOWN_BLOCKS_H

#include "trace/trace.h"

typedef struct {
    uint32_t allocated, freed; /* calls; GS_NONE for one that was never freed */
    gs_span life;              /* one that was never freed ends with its context, or never */
    int64_t bytes;
    gs_memory_kind memory;
} gs_memory_block;

typedef struct {
    GS_LIST(gs_memory_block) list; /* by their starts */
    int64_t strangers;             /* frees of blocks that the trace does not have */
} gs_blocks;

/* The caller frees `list.at`. */
gs_blocks gs_blocks_find(const gs_trace *trace);

static inline bool gs_block_is_on_gpu(const gs_memory_block *block)
{
    return block->memory != GS_MEMORY_PINNED && block->memory != GS_MEMORY_PAGEABLE;
}

typedef struct {
    int64_t time, bytes;
} gs_memory_level;

/* The first time in `window` at which the blocks on the GPU, or else the others, hold the most. */
gs_memory_level gs_blocks_peak(const gs_blocks *blocks, gs_span window, bool on_gpu);

#endif
