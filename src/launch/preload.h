/* Finding a library of gapscope's, and getting it into the program. */
#ifndef GS_LAUNCH_PRELOAD_H
#define GS_LAUNCH_PRELOAD_H

#include "util/arena.h"

/* A small library that every process gets, and the larger one that it opens in those that use
 * CUDA. */
typedef struct {
    const char *role; /* for messages: "the recorder" */
    const char *shim, *core;
} gs_preloaded;

extern const gs_preloaded gs_recorder_library;

/* The shim that belongs to this command: in its build folder, install or bundle. */
const char *gs_preload_find(gs_arena *arena, const gs_preloaded *library, gs_error *error);
/* The same, but only if the core is where the shim will look for it. */
const char *gs_preload_find_whole(gs_arena *arena, const gs_preloaded *library, gs_error *error);
/* Adds the shim to this process's LD_PRELOAD, after what is there. */
int gs_preload_add(const gs_preloaded *library, gs_error *error);

#endif
