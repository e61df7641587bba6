/* Which calls waited for the GPU, judged from timing. */
#ifndef GS_MODEL_WAITS_H
#define GS_MODEL_WAITS_H

#include <stdint.h>

struct gs_model;

typedef enum {
    GS_WAIT_NONE,
    GS_WAIT_SYNC,       /* a sync by name, or the poll that ends a spin */
    GS_WAIT_HIDDEN,     /* any other call that returned only when earlier work ended */
    GS_WAIT_OWN,        /* a copy or memset that waited for itself alone */
    GS_WAIT_QUEUE_FULL, /* for room in the launch queue */
    GS_WAIT_SPIN,       /* a poll that found the work unfinished and was repeated */
} gs_wait_kind;

/* The rest of the call's duration is its own cost. */
typedef struct {
    int64_t ns : 56;
    uint64_t kind : 8; /* gs_wait_kind */
    uint32_t op;       /* the last earlier operation that it waited for, or GS_NONE */
    uint32_t pending;  /* operations launched and not finished when it began */
} gs_wait;

/* Fills the model's `waits` and `tolerance`. */
void gs_waits_find(struct gs_model *model);

#endif
