/* Where PyTorch's autograd engine shows in a trace's stacks and threads. */
#ifndef GS_MODEL_AUTOGRAD_ENGINE_H
#define GS_MODEL_AUTOGRAD_ENGINE_H

#include "trace/trace.h"

/* What lies on the stack that ends in a frame. Each is a frame, or GS_NONE. */
typedef struct {
    uint32_t caller;    /* the outermost that called backward() or its like */
    uint32_t step;      /* the innermost that runs a step of a backward pass */
    uint32_t part;      /* the first dispatch of an operator inside that step */
    uint32_t operation; /* the outermost in which autograd notes an operator */
    uint32_t python;    /* the innermost of Python's */
    bool is_whole;      /* its native frames are known to reach out of PyTorch's operators */
    bool is_worker;     /* it begins as the engine's threads do */
} gs_engine_stack;

typedef struct {
    const gs_trace *trace;
    gs_engine_stack *stacks; /* for each frame */
    bool *owns_thread;       /* for each thread: it does nothing but run backward passes */
} gs_autograd;

/* False for a trace that shows no backward pass. Free it in any case. */
bool gs_autograd_find(gs_autograd *engine, const gs_trace *trace);
void gs_autograd_free(gs_autograd *engine);

/* `frame` may be GS_NONE. */
static inline const gs_engine_stack *gs_engine_stack_of(const gs_autograd *engine, uint32_t frame)
{
    static const gs_engine_stack empty = {GS_NONE, GS_NONE, GS_NONE, GS_NONE, GS_NONE};
    return frame == GS_NONE ? &empty : &engine->stacks[frame];
}

#endif
