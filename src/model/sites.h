/* From a call stack to the user's own line. */
#ifndef GS_MODEL_SITES_H
#define GS_MODEL_SITES_H

#include "model/stack.h"
#include "model/topics.h"

/* Stacks that agree on the place, its caller and the way into a library share one site. */
typedef struct {
    gs_place place;  /* the first frame outside CUDA, its libraries and Python packages */
    gs_place caller; /* the next such frame outwards */
    gs_place inner;  /* the innermost line of an installed Python package that the place called */
    const char *via; /* the library function that the place called (cufftPlan1d), or NULL */
    gs_dialect dialect;
    bool in_module;   /* the place was called by PyTorch, as a module's forward pass is */
    uint32_t line_id; /* equal for sites with the same `place` and `inner`, whatever their caller */
    /* The autograd engine made the call. The place is the line that called backward(), or the
     * forward line where only that is known, and each step is a line of its own. */
    bool in_backward;
    const char *backward_step; /* such as AddmmBackward0, or NULL */
    gs_place forward;          /* of the operation that the step is the gradient of */
} gs_site;

typedef struct {
    gs_stacks stacks;
    GS_LIST(gs_site) list; /* site 0 is the unknown one: all NULL */
    uint32_t *of_frame;    /* for each frame that is the innermost of some stack */
    /* Likewise. Equal for stacks that pass through the same lines of the user's, all the way out.
     */
    uint32_t *route_of_frame;
    uint32_t *place_of_frame; /* likewise: the frame that holds the place, or GS_NONE */
    gs_topics *topics_of_frame;
    gs_arena arena;
    struct gs_site_builder *builder;
} gs_sites;

void gs_sites_build(gs_sites *sites, const gs_trace *trace, const gs_settings *settings);
/* The site of the autograd engine's call with that stack, which is its own if that has a place.
 * The other two stacks are as in gs_backward, and are given sites too. Pointers to sites do not
 * survive it. */
uint32_t gs_sites_add_backward(gs_sites *sites, uint32_t stack, uint32_t backward,
                               uint32_t forward);
void gs_sites_free(gs_sites *sites);

static inline gs_topics gs_sites_topics(const gs_sites *sites, uint32_t stack)
{
    return stack == GS_NONE ? 0 : sites->topics_of_frame[stack];
}

static inline uint32_t gs_sites_index(const gs_sites *sites, uint32_t stack)
{
    return stack == GS_NONE ? 0 : sites->of_frame[stack];
}

static inline uint32_t gs_sites_place_frame(const gs_sites *sites, uint32_t stack)
{
    return stack == GS_NONE ? GS_NONE : sites->place_of_frame[stack];
}

#endif
