/* Small objects and strings that are released together. Start an arena zeroed. */
#ifndef GS_UTIL_ARENA_H
#define GS_UTIL_ARENA_H

#include "util/error.h"

#include <stdarg.h>
#include <stddef.h>

typedef struct {
    struct gs_arena_block *newest;
} gs_arena;

/* Zeroed and aligned for any type. */
void *gs_arena_alloc(gs_arena *arena, size_t size) __attribute__((returns_nonnull));
/* NULL stays NULL. */
char *gs_arena_copy(gs_arena *arena, const char *text);
char *gs_arena_print(gs_arena *arena, const char *format, ...) GS_PRINTF(2, 3);
char *gs_arena_vprint(gs_arena *arena, const char *format, va_list args) GS_PRINTF(2, 0);
void gs_arena_free(gs_arena *arena);

#endif
