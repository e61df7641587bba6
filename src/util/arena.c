#include "util/arena.h"

#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_UNITS = 512
};

struct gs_arena_block {
    struct gs_arena_block *older;
    size_t used, units;
    max_align_t data[];
};

void *gs_arena_alloc(gs_arena *arena, size_t size)
{
    size_t units = size / sizeof(max_align_t) + 1;
    struct gs_arena_block *block = arena->newest;
    if (!block || block->units - block->used < units) {
        size_t room = units > BLOCK_UNITS ? units : BLOCK_UNITS;
        block = gs_alloc(1, sizeof *block + room * sizeof(max_align_t));
        block->older = arena->newest;
        block->units = room;
        arena->newest = block;
    }
    block->used += units;
    return block->data + block->used - units;
}

char *gs_arena_copy(gs_arena *arena, const char *text)
{
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    return memcpy(gs_arena_alloc(arena, size), text, size);
}

char *gs_arena_vprint(gs_arena *arena, const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0)
        gs_out_of_memory();
    char *kept = gs_arena_copy(arena, text);
    free(text);
    return kept;
}

char *gs_arena_print(gs_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = gs_arena_vprint(arena, format, args);
    va_end(args);
    return text;
}

void gs_arena_free(gs_arena *arena)
{
    while (arena->newest) {
        struct gs_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
