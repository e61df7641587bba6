/* All that the views by stack ask about a call, an operation or a sample. Equal origins have one
 * row, so each is worked out once. */
#ifndef GS_BREAKDOWN_ORIGIN_H
#define GS_BREAKDOWN_ORIGIN_H

#include "breakdown/view.h"
#include "model/backward.h"

/* Each is GS_NONE where there is none. */
typedef struct {
    uint32_t stack;
    uint32_t api;          /* none for a sample of host code, or a node of a graph */
    uint32_t shape;        /* of the work that it issued */
    uint32_t launch_stack; /* for a node: of the graph's launch */
    uint32_t thread;       /* only where the stack has no place */
    gs_backward backward;
} gs_row_origin;

gs_row_origin gs_origin_of_call(const gs_viewer *viewer, uint32_t call);
/* That of a graph's node is where it was captured, if the trace has that. */
gs_row_origin gs_origin_of_work(const gs_viewer *viewer, const gs_issued_work *work);
gs_row_origin gs_origin_of_sample(uint32_t stack);

typedef uint32_t gs_row_finder(gs_viewer *viewer, const gs_row_origin *origin);

/* What `find` gave for such an origin, or gives now. A view has one such function. */
uint32_t gs_origin_row(gs_viewer *viewer, gs_row_origin origin, gs_row_finder *find);

/* Reads its stack into the viewer's. */
void gs_origin_read(gs_viewer *viewer, const gs_row_origin *origin);
/* What it does, in the user's terms: a step of a backward pass, an operator, a kernel, a call or
 * host code. */
gs_row_label gs_origin_deed(gs_viewer *viewer, const gs_row_origin *origin);
/* The same in CUDA's terms: a kernel, or else a call. */
gs_row_label gs_origin_cuda_deed(gs_viewer *viewer, const gs_row_origin *origin);
/* The name of the row for what has no place: `fallback`, or its thread's name where that tells
 * more. */
const char *gs_origin_nowhere(gs_viewer *viewer, const gs_row_origin *origin, const char *fallback);
/* The label of a kernel, or of a kind of copy, memset or graph. */
gs_row_label gs_work_label(gs_viewer *viewer, uint32_t shape);

static inline bool gs_origin_is_node(const gs_row_origin *origin)
{
    return origin->api == GS_NONE && origin->shape != GS_NONE && origin->stack != GS_NONE;
}

/* Whether the autograd engine's own thread made it. */
static inline bool gs_origin_is_backward(const gs_row_origin *origin)
{
    return origin->backward.thread != GS_NONE || origin->backward.stack != GS_NONE;
}

static inline const gs_site *gs_viewer_site(const gs_viewer *viewer, uint32_t stack)
{
    return &viewer->model->sites.list.at[gs_sites_index(&viewer->model->sites, stack)];
}

#endif
