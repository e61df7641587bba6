#include "breakdown/gpu_time.h"

#include "breakdown/counted.h"
#include "breakdown/host_time.h"

#include <stdlib.h>

typedef struct {
    gs_viewer *viewer;
    gs_span steady; /* of the main loop, or empty */
    /* Of the device in hand: where its idle time counts in all, and for the loop. */
    gs_span idle_all, idle_loop;
    uint32_t outside_row;
    uint32_t cause_rows[GS_IDLE_CAUSE_COUNT]; /* 0 until they are known */
} divider;

static uint32_t unlaunched_row(gs_viewer *viewer)
{
    return gs_rows_named(viewer->rows, 0, GS_ROW_REST, "(no call in the trace)");
}

static uint32_t work_row(gs_viewer *viewer, gs_issued_work work)
{
    bool is_calls = work.call != GS_NONE &&
                    gs_viewer_shape_of_call(viewer, work.call) == work.shape &&
                    work.node_stack == GS_NONE;
    uint32_t row = viewer->steps->work && !is_calls ? viewer->steps->work(viewer, &work) : GS_NONE;
    if (row != GS_NONE)
        return row;
    return work.call == GS_NONE ? unlaunched_row(viewer) : gs_viewer_call_row(viewer, work.call);
}

static void note_graph(gs_viewer *viewer, const gs_op *op, uint32_t node_stack)
{
    const gs_trace *trace = viewer->model->trace;
    if (gs_op_shape(trace, op)->kind == GS_OP_GRAPH)
        viewer->result->in_graphs = gs_add(viewer->result->in_graphs, op->end - op->start);
    else if (node_stack == GS_NONE && op->call != GS_NONE &&
             gs_call_api(trace, &trace->calls.at[op->call])->class == GS_API_GRAPH_LAUNCH)
        viewer->result->in_bare_nodes = gs_add(viewer->result->in_bare_nodes, op->end - op->start);
}

static void note_backward(gs_viewer *viewer, const gs_op *op)
{
    const gs_tie *tie = gs_ties_of(&viewer->model->ties, op->call);
    gs_breakdown *result = viewer->result;
    if (!tie)
        return;
    result->in_backward = gs_add(result->in_backward, op->end - op->start);
    if (tie->backward.forward == GS_NONE)
        result->untied = gs_add(result->untied, op->end - op->start);
}

/* An iteration's length takes in what the program does between iterations, but no row of theirs. */
static void add_device_time(divider *d, uint32_t row, gs_amount amount, int64_t all, int64_t loop,
                            bool steady)
{
    gs_viewer_add(d->viewer, row, amount, all, steady ? loop : 0);
    if (!steady)
        gs_viewer_add(d->viewer, d->outside_row, amount, 0, loop);
}

/* `busy` is the part of it in which no earlier operation ran on its device. */
static void count_op(divider *d, uint32_t index, gs_span busy)
{
    gs_viewer *viewer = d->viewer;
    const gs_model *model = viewer->model;
    const gs_op *op = &model->trace->ops.at[index];
    uint32_t node_stack = gs_op_node_stack(model->trace, index);
    uint32_t row = work_row(viewer, (gs_issued_work){op->call, op->shape, node_stack});
    int64_t steady = op->call != GS_NONE
                         ? gs_viewer_is_steady(viewer, op->call)
                         : op->start >= d->steady.start && op->start < d->steady.end;
    add_device_time(d, row, GS_AMOUNT_BUSY, gs_overlap(busy, model->window.span),
                    gs_overlap(busy, d->steady), steady);
    if (!gs_model_counts_op(model, index))
        return;
    int64_t length = op->end - op->start;
    gs_viewer_add(viewer, row, GS_AMOUNT_GPU, length, length * steady);
    gs_viewer_add(viewer, row, GS_AMOUNT_OPERATIONS, 1, steady);
    if (gs_op_shape(model->trace, op)->kind == GS_OP_COPY)
        gs_viewer_add(viewer, row, GS_AMOUNT_COPIED, op->bytes, op->bytes * steady);
    note_graph(viewer, op, node_stack);
    if (op->call != GS_NONE)
        note_backward(viewer, op);
    gs_viewer_show(viewer,
                   (gs_row_piece){row, GS_AMOUNT_GPU, {op->start, op->end}, length, op->call});
}

static void count_ops(divider *d)
{
    gs_viewer *viewer = d->viewer;
    const gs_model *model = viewer->model;
    const gs_trace *trace = model->trace;
    gs_span window = model->window.span;
    int64_t *reached = gs_alloc(trace->devices.count, sizeof *reached);
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const gs_op *op = &trace->ops.at[i];
        if (i >= model->window.end_op && op->start >= d->steady.end)
            break;
        int64_t *until = &reached[gs_op_device(trace, op)];
        if (op->end >= window.start)
            count_op(d, i, (gs_span){gs_max(op->start, *until), op->end});
        *until = gs_max(*until, op->end);
    }
    free(reached);
    GS_EACH(untimed, trace->untimed)
        if (gs_model_counts_untimed(model, untimed))
            gs_viewer_add(
                viewer, work_row(viewer, (gs_issued_work){untimed->call, untimed->shape, GS_NONE}),
                GS_AMOUNT_OPERATIONS, 1, gs_viewer_is_steady(viewer, untimed->call));
}

static void blame(divider *d, uint32_t row, gs_span span, uint32_t call, bool steady)
{
    add_device_time(d, row, GS_AMOUNT_IDLE, gs_overlap(span, d->idle_all),
                    gs_overlap(span, d->idle_loop), steady);
    gs_viewer_show(d->viewer,
                   (gs_row_piece){row, GS_AMOUNT_IDLE, span, span.end - span.start, call});
}

/* Host code shows on the GPU a little later, so a piece can reach past the call that ends it. */
static void blame_host_code(divider *d, const gs_idle_piece *piece, gs_host_code code)
{
    bool steady =
        gs_viewer_is_steady(d->viewer, code.after) && gs_viewer_is_steady(d->viewer, code.before);
    for (gs_span rest = piece->span; rest.start < rest.end;) {
        int64_t until = code.span.end;
        uint32_t row = gs_host_code_row(d->viewer, &code, gs_min(rest.start, until - 1), &until);
        until = until < code.span.end ? gs_min(until, rest.end) : rest.end;
        blame(d, row, (gs_span){rest.start, until}, piece->call, steady);
        rest.start = until;
    }
}

static void count_idle(const gs_idle_piece *piece, void *context)
{
    divider *d = context;
    gs_viewer *viewer = d->viewer;
    const gs_trace *trace = viewer->model->trace;
    uint32_t call = piece->call;
    uint32_t blamed = viewer->steps->idle ? viewer->steps->idle(viewer, piece) : GS_NONE;
    uint32_t *cause = &d->cause_rows[piece->cause];
    if (!*cause)
        *cause = gs_viewer_cause_row(viewer, piece->cause);
    if (*cause != GS_NONE) {
        blame(d, *cause, piece->span, call, true);
    } else if (blamed != GS_NONE) {
        blame(d, gs_viewer_call_row(viewer, blamed), piece->span, call,
              gs_viewer_is_steady(viewer, blamed));
    } else if (call == GS_NONE && piece->cause == GS_IDLE_HOST_CODE && trace->calls.count) {
        uint32_t last =
            (uint32_t)gs_max((int64_t)gs_trace_find_call(trace, piece->span.end) - 1, 0);
        const gs_call *made = &trace->calls.at[last];
        blame_host_code(d, piece,
                        (gs_host_code){made->thread, last, GS_NONE, {made->end, piece->span.end}});
    } else if (call == GS_NONE) {
        blame(d, unlaunched_row(viewer), piece->span, GS_NONE, true);
    } else if (piece->cause == GS_IDLE_HOST_CODE ||
               (piece->cause == GS_IDLE_STARTUP &&
                piece->span.start < trace->calls.at[call].start)) {
        blame_host_code(d, piece, gs_host_code_before(viewer, call));
    } else {
        blame(d, gs_viewer_call_row(viewer, call), piece->span, call,
              gs_viewer_is_steady(viewer, call));
    }
}

/* As in the verdict, the busiest GPU is idle for all the time in which it is not busy. Another may
 * have been meant for only a part of the run. */
void gs_gpu_time_divide(gs_viewer *viewer)
{
    const gs_model *model = viewer->model;
    const gs_loop *loop = gs_model_main_loop(model);
    divider d = {viewer, loop ? loop->steady : (gs_span){0}};
    d.outside_row = gs_rows_named(viewer->rows, 0, GS_ROW_REST, "(outside the iterations)");
    count_ops(&d);
    uint32_t busiest = gs_model_busiest_device(model, model->window.span);
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        bool in_loop = gs_spans_overlap(&model->busy[device], d.steady) > 0;
        d.idle_all = device == busiest ? model->window.span : model->accounts[device].active;
        d.idle_loop = in_loop ? d.steady : (gs_span){0};
        gs_idle_visit(model, device, in_loop ? gs_span_hull(d.idle_all, d.steady) : d.idle_all,
                      count_idle, &d);
    }
}
