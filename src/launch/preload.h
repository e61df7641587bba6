/* Finding the recorder, and getting it into the program. */
#ifndef GS_LAUNCH_PRELOAD_H
#define GS_LAUNCH_PRELOAD_H

#include "util/arena.h"

/* The libgapscope.so that belongs to this command: in its build folder, install or bundle. */
const char *gs_preload_find(gs_arena *arena, gs_error *error);
/* Adds it to this process's LD_PRELOAD, after what is there. */
int gs_preload_add(gs_error *error);

#endif
