/* By a framework's operator, as they nest, or by a library's function; then by kernel or call. */
#include "breakdown/origin.h"

static gs_name operator_at(const gs_stack_level *level)
{
    gs_name name = gs_stack_level_backward_step(level);
    return *name.text ? name : gs_stack_level_operator(level);
}

static uint32_t operator_row(gs_viewer *viewer, const gs_row_origin *origin)
{
    gs_origin_read(viewer, origin);
    uint32_t row = 0;
    for (size_t i = viewer->stack.depth; i-- > 0;) {
        const gs_stack_level *level = &viewer->stack.at[i];
        gs_name found = operator_at(level);
        const char *name =
            level->frame->kind == GS_FRAME_OPERATOR ? level->symbol->function : found.text;
        /* The dispatcher passes through an operator several times. */
        if (*name && (!row || strcmp(viewer->rows->list.at[row].label.name, name) != 0))
            row = gs_rows_named(viewer->rows, row, GS_ROW_OPERATOR, name);
    }
    const char *via = gs_viewer_site(viewer, origin->stack)->via;
    if (!row)
        row = gs_rows_named(viewer->rows, 0, GS_ROW_OPERATOR, via ? via : "(no operator)");
    gs_row_label deed = gs_origin_cuda_deed(viewer, origin);
    return gs_rows_child(viewer->rows, row, &deed);
}

static uint32_t call_row(gs_viewer *viewer, uint32_t call)
{
    return gs_origin_row(viewer, gs_origin_of_call(viewer, call), operator_row);
}

static uint32_t work_row(gs_viewer *viewer, const gs_issued_work *work)
{
    return gs_origin_row(viewer, gs_origin_of_work(viewer, work), operator_row);
}

/* The making of a call is the operator's own time, and no part of that call. */
static uint32_t code_row(gs_viewer *viewer, const gs_host_code *code, int64_t time, int64_t *until)
{
    uint32_t row = gs_viewer_dispatch_row(viewer, code, time, until);
    return row == GS_NONE || viewer->rows->list.at[row].label.kind != GS_ROW_CALL
               ? row
               : viewer->rows->list.at[row].parent;
}

const gs_view_steps gs_by_operator = {
    .rest = "(other host code)", .call = call_row, .work = work_row, .code = code_row};
