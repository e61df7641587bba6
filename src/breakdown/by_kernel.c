/* By kernel, copy, memset or graph; then by the operator and the line that launched it. */
#include "breakdown/by_line.h"

static uint32_t kernel_row(gs_viewer *viewer, const gs_row_origin *origin)
{
    gs_row_label label = gs_work_label(viewer, origin->shape);
    uint32_t row = gs_rows_child(viewer->rows, 0, &label);
    label = gs_origin_deed(viewer, origin);
    if (label.kind == GS_ROW_OPERATOR)
        row = gs_rows_child(viewer->rows, row, &label);
    return gs_line_row_below(viewer, row, origin);
}

static uint32_t call_row(gs_viewer *viewer, uint32_t call)
{
    const gs_trace *trace = viewer->model->trace;
    gs_row_origin origin = gs_origin_of_call(viewer, call);
    uint32_t op = trace->calls.at[call].op;
    if (op == GS_NONE)
        return GS_NONE;
    if (origin.shape == GS_NONE && gs_op_shape(trace, &trace->ops.at[op])->kind != GS_OP_GRAPH)
        return gs_rows_named(viewer->rows, 0, GS_ROW_REST, "(launching graphs)");
    origin.shape = trace->ops.at[op].shape;
    return gs_origin_row(viewer, origin, kernel_row);
}

static uint32_t work_row(gs_viewer *viewer, const gs_issued_work *work)
{
    return gs_origin_row(viewer, gs_origin_of_work(viewer, work), kernel_row);
}

const gs_view_steps gs_by_kernel = {.rest = "(other calls and host code)",
                                    .call = call_row,
                                    .work = work_row,
                                    .code = gs_viewer_dispatch_row};
