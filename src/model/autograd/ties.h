/* What each call of PyTorch's autograd engine is tied to. */
#ifndef GS_MODEL_AUTOGRAD_TIES_H
#define GS_MODEL_AUTOGRAD_TIES_H

#include "model/sites.h"

/* Each is GS_NONE where the trace does not show it. Stacks are frames, and have sites. */
typedef struct {
    uint32_t thread;  /* the other thread, which waits in backward() */
    uint32_t stack;   /* of that thread: it ends in the frame that called backward() */
    uint32_t forward; /* the stack of the forward operation that this is the gradient of */
} gs_backward;

typedef struct {
    gs_backward backward;
    uint32_t site;
} gs_tie;

typedef struct {
    GS_LIST(gs_tie) list;
    uint32_t *of_call; /* indexes the list, or is GS_NONE; NULL in a trace with no backward pass */
    gs_map of_node;    /* likewise, by the stack that captured a node of a graph */
} gs_ties;

/* Adds the sites that they need. */
gs_ties gs_ties_find(const gs_trace *trace, gs_sites *sites);
void gs_ties_free(gs_ties *ties);

/* NULL for a call that is no part of a backward pass. */
static inline const gs_tie *gs_ties_of(const gs_ties *ties, uint32_t call)
{
    return ties->of_call && ties->of_call[call] != GS_NONE ? &ties->list.at[ties->of_call[call]]
                                                           : NULL;
}

/* Of the nodes that a stack captured: what all its calls agree on. NULL as above. */
static inline const gs_tie *gs_ties_of_node(const gs_ties *ties, uint32_t stack)
{
    uint32_t index = gs_map_get(&ties->of_node, stack);
    return index == GS_NONE ? NULL : &ties->list.at[index];
}

#endif
