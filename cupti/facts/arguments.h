/* Digests of a launch's arguments, taken on the thread that launches. */
#ifndef GS_CUPTI_FACTS_ARGUMENTS_H
#define GS_CUPTI_FACTS_ARGUMENTS_H

#include "util/map.h"

#include <stdbool.h>

enum {
    GS_ARGUMENT_LIMIT = 63 /* the last digest stands for all further arguments */
};

typedef struct {
    uint64_t kernel, stack;
    uint32_t correlation, count;
    uint32_t digests[GS_ARGUMENT_LIMIT]; /* only as many are sent as there are arguments */
} gs_argument_event;

typedef struct {
    unsigned unloads;
    gs_map layouts;  /* by kernel: an index into `sizes` */
    uint16_t *sizes; /* for each kernel, the number of its arguments and then their sizes */
    size_t used, capacity;
    gs_argument_event launch; /* of the open call, unless its kernel is 0 */
} gs_argument_state;

/* At the end of a launch, when its stack is known. */
void gs_arguments_send(gs_argument_state *state, uint64_t stack);
void gs_arguments_close(gs_argument_state *state);
/* Before kernels go, since others may be given their handles. */
void gs_arguments_forget_kernels(void);

#endif
