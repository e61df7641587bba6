/* How a view finds the row of each thing that takes time. */
#ifndef GS_BREAKDOWN_VIEW_H
#define GS_BREAKDOWN_VIEW_H

#include "breakdown/result.h"
#include "model/idle.h"

/* A GPU operation, timed or not. */
typedef struct {
    uint32_t call; /* or GS_NONE */
    uint32_t shape;
    uint32_t node_stack; /* or GS_NONE */
} gs_issued_work;

/* A thread's time outside CUDA. Either call may be GS_NONE. */
typedef struct {
    uint32_t thread, before, after;
    gs_span span;
    bool pause; /* of a paced loop */
} gs_host_code;

typedef struct gs_viewer gs_viewer;

/* A function that is missing, or that gives GS_NONE, leaves a call or host code to the row `rest`,
 * and work to the row of its call. */
typedef struct {
    const char *rest;
    uint32_t (*call)(gs_viewer *viewer, uint32_t call);
    uint32_t (*work)(gs_viewer *viewer, const gs_issued_work *work);
    /* The row at `time`. It may lower `until`, to when another row takes over. */
    uint32_t (*code)(gs_viewer *viewer, const gs_host_code *code, int64_t time, int64_t *until);
    /* Sees the idle pieces in order, and may blame one on another call, or give GS_NONE. */
    uint32_t (*idle)(gs_viewer *viewer, const gs_idle_piece *piece);
    /* They make and free `state`. */
    void (*open)(gs_viewer *viewer);
    void (*close)(gs_viewer *viewer);
} gs_view_steps;

struct gs_viewer {
    const gs_model *model;
    const gs_breakdown_request *request;
    const gs_view_steps *steps;
    gs_breakdown *result;
    gs_breakdown_rows *rows; /* the result's */
    uint32_t rest_row;
    void *state;
    uint32_t *call_rows;   /* for each call, or 0 until it is known */
    uint32_t *patrons;     /* for each thread */
    gs_spans steady_calls; /* the indexes of the calls of steady iterations, merged */
    gs_map remembered;     /* rows, by keys of the view's own */
    gs_stack stack;        /* room for reading one */
    gs_arena scratch;
};

extern const gs_view_steps gs_by_range, gs_by_function, gs_by_line, gs_by_operator, gs_by_kernel,
    gs_by_sync, gs_by_memory;

static inline uint32_t gs_viewer_call_row(gs_viewer *viewer, uint32_t call)
{
    if (!viewer->call_rows[call]) {
        uint32_t row = viewer->steps->call ? viewer->steps->call(viewer, call) : GS_NONE;
        viewer->call_rows[call] = row != GS_NONE ? row : viewer->rest_row;
    }
    return viewer->call_rows[call];
}

/* That of the work that a call stands for; GS_NONE for a graph's launch, which stands for much. */
static inline uint32_t gs_viewer_shape_of_call(const gs_viewer *viewer, uint32_t index)
{
    const gs_trace *trace = viewer->model->trace;
    const gs_call *call = &trace->calls.at[index];
    return call->op == GS_NONE || gs_call_api(trace, call)->class == GS_API_GRAPH_LAUNCH
               ? GS_NONE
               : trace->ops.at[call->op].shape;
}

/* The row for idle time with a cause that is not the program's. */
uint32_t gs_viewer_cause_row(gs_viewer *viewer, gs_idle_cause cause);
/* The thread for which another made this call, as the autograd thread does; or GS_NONE. */
uint32_t gs_viewer_patron(const gs_viewer *viewer, uint32_t call);
/* From when on the host code before a call counts as the making of that call. */
int64_t gs_viewer_dispatch_start(const gs_viewer *viewer, uint32_t call);
/* A view's `code` that has a row for that alone. */
uint32_t gs_viewer_dispatch_row(gs_viewer *viewer, const gs_host_code *code, int64_t time,
                                int64_t *until);
/* Whether the call is one of a steady iteration's. */
bool gs_viewer_is_steady(const gs_viewer *viewer, uint32_t call);

static inline void gs_viewer_add(gs_viewer *viewer, uint32_t row, gs_amount amount, int64_t all,
                                 int64_t loop)
{
    gs_amounts *own = &viewer->rows->list.at[row].own;
    own->all[amount] = gs_add(own->all[amount], all);
    own->loop[amount] = gs_add(own->loop[amount], loop);
}

static inline void gs_viewer_show(const gs_viewer *viewer, gs_row_piece piece)
{
    if (viewer->request->visit && piece.size > 0)
        viewer->request->visit(&piece, viewer->request->context);
}

#endif
