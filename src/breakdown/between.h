/* The rows of host code, in the views by function and by line.
 *
 * The last of a gap is the making of the next call. The rest goes where samples found the thread;
 * with none, to the code that both calls have in common, as lying between them. */
#ifndef GS_BREAKDOWN_BETWEEN_H
#define GS_BREAKDOWN_BETWEEN_H

#include "breakdown/origin.h"

typedef struct {
    gs_map usual; /* by two stacks and a length: where such gaps were sampled most */
    gs_map rows;  /* by the rows of two calls */
} gs_between;

gs_between gs_between_find(const gs_viewer *viewer);
void gs_between_free(gs_between *between);

/* A view's `code`. `find` gives the row of a sample. */
uint32_t gs_between_row(gs_between *between, gs_viewer *viewer, gs_row_finder *find,
                        const gs_host_code *code, int64_t time, int64_t *until);

#endif
