/* The loops that a program runs, found on each thread. */
#ifndef GS_MODEL_LOOPS_H
#define GS_MODEL_LOOPS_H

#include "util/error.h"
#include "util/numbers.h"

#include <stdbool.h>

struct gs_model;

/* The thread's calls from `first_call` up to `end_call`, and what other threads issue for it in
 * that time. A free-running iteration starts where the loop's body does; where the trace does not
 * show that, just after a wait for the GPU. A paced one starts with the first call after the pause.
 * Iterations need not touch: a hole, or the outer loop's own work, may lie between two. */
typedef struct {
    uint32_t first_call, end_call;
    int64_t start;    /* of the first call, or of the range that marks a free-running step */
    int64_t period;   /* until the next one's start; where none follows, until its last call ends */
    int64_t latency;  /* until its last call or GPU operation ends */
    int64_t gpu_time; /* the union of the operations that it issued */
} gs_iteration;

typedef struct {
    uint32_t thread;
    gs_indexes helpers; /* threads that take turns with it, such as PyTorch's autograd thread */
    uint32_t parent;    /* the loop around it, or GS_NONE */
    const char *name;   /* of the range that marks its steps, or NULL where it was inferred */
    bool paced; /* the pause before each iteration is a wait for the next frame or request */
    GS_LIST(gs_iteration) iterations; /* by start; those of an inner loop lie in many passes */
    size_t warm_up; /* leading iterations that are start-up: less than their count */
    size_t typical; /* a steady iteration of the usual make-up and the median time */
    gs_span span;   /* from the first iteration's start to the last one's end, GPU work included */
    gs_span steady; /* that without the warm-up, or the wait for work launched before it */
} gs_loop;

typedef struct {
    GS_LIST(gs_loop) list; /* the main loop first */
    bool has_main;         /* false where no loop covers most of the time after start-up */
} gs_loops;

/* Needs the model's window, sites and waits. Fails for a --loop that matches nothing. */
int gs_loops_find(gs_loops *loops, const struct gs_model *model, gs_error *error);
void gs_loops_free(gs_loops *loops);

/* Whether a thread's calls are part of the loop's iterations. */
bool gs_loop_has_thread(const gs_loop *loop, uint32_t thread);

static inline int64_t gs_iteration_time(const gs_loop *loop, const gs_iteration *iteration)
{
    return loop->paced ? iteration->latency : iteration->period;
}

#endif
