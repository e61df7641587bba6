/* The folder that one run records into. It never holds an earlier run's traces as well.
 *
 * Under a launcher each rank has a gapscope of its own, and they agree without talking: each
 * answers for the files that bear its rank, and rank 0 for those that bear no rank of this job. */
#ifndef GS_LAUNCH_FOLDER_H
#define GS_LAUNCH_FOLDER_H

#include "config/rank.h"
#include "util/arena.h"
#include "util/memory.h"

#include <stdbool.h>

#define GS_DEFAULT_FOLDER "gapscope-trace"

typedef GS_LIST(const char *) gs_paths;

typedef struct {
    const char *name; /* as the user would type it */
    const char *path; /* absolute */
    gs_rank job;      /* its rank is -1 unless there are several */
    bool invented;    /* the user named no folder */
    int lock;         /* held shared while the program runs */
    gs_arena arena;
} gs_folder;

/* `name` may be empty, for a new one. Old traces are refused, or removed with `replace`. Release
 * the folder with gs_folder_close, even after a failure. */
int gs_folder_open(gs_folder *folder, const char *name, bool replace, gs_error *error);
/* The traces for which `select` is true, by name. Free the list; its text is in `arena`. */
typedef bool gs_trace_filter(const gs_rank *job, const char *name);
gs_paths gs_folder_list(const gs_folder *folder, gs_trace_filter *select, gs_arena *arena);
bool gs_folder_holds(const gs_folder *folder, gs_trace_filter *select);
/* Outside a launcher, gs_trace_of_host takes every trace. */
gs_trace_filter gs_any_trace, gs_trace_of_rank_0, gs_trace_of_host, gs_trace_of_own_rank;

/* Gives up this process's share of the lock, and says whether that was the last. If so, it holds
 * the lock alone until gs_folder_release. Rank 0 waits a few seconds for the others. */
bool gs_folder_leave(const gs_folder *folder);
void gs_folder_release(const gs_folder *folder);
/* Removes a folder that was invented and stayed empty. */
void gs_folder_close(gs_folder *folder);

#endif
