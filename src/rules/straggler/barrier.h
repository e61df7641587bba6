/* A point where ranks may wait for each other: an NCCL kernel, or the host code between two call
 * sites. */
#ifndef GS_RULES_STRAGGLER_BARRIER_H
#define GS_RULES_STRAGGLER_BARRIER_H

#include "model/model.h"

typedef struct {
    uint64_t key;              /* the same in all ranks that may meet here */
    const char *kernel, *call; /* for host code: no kernel, and the call that ends it */
    gs_site site;
    int64_t count;
    double computing; /* the share of host code spent running outside the kernel, or -1 */
    gs_spans spans;   /* on the process's own clock; of host code, only the first few thousand */
} gs_barrier;

typedef GS_LIST(gs_barrier) gs_barriers;

/* The barrier with that key, which is added if it is new. `numbers` indexes `barriers`. */
gs_barrier *gs_barrier_of(gs_barriers *barriers, gs_map *numbers, uint64_t key);
/* Gives it the name and the site of a call, which may be GS_NONE. */
void gs_barrier_place(gs_barrier *barrier, const gs_model *model, uint32_t call, gs_arena *arena);

#endif
