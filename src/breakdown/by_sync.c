/* By the line of each call that waits for the GPU. Its idle time lasts until the GPU has work
 * again.
 */
#include "breakdown/by_line.h"

#include <stdlib.h>

/* The stretch of idle time in hand. */
typedef struct {
    gs_span span;
    uint32_t drained_by; /* a call that waited for the work before it, or GS_NONE */
} idle_gap;

/* A copy that waits for itself alone is no sync, but it is a wait that the user will look for. */
static bool waits(const gs_model *model, uint32_t call)
{
    gs_wait_kind kind = model->order.waits[call].kind;
    return (kind != GS_WAIT_NONE && kind != GS_WAIT_QUEUE_FULL) ||
           gs_api_is_sync(gs_call_api(model->trace, &model->trace->calls.at[call]));
}

static uint32_t call_row(gs_viewer *viewer, uint32_t call)
{
    if (!waits(viewer->model, call))
        return GS_NONE;
    return gs_origin_row(viewer, gs_origin_of_call(viewer, call), gs_line_row_by_caller);
}

/* A sync that finds the GPU idle already has cost it no more than its own time. */
static uint32_t drainer(gs_viewer *viewer, const gs_idle_piece *piece)
{
    idle_gap *gap = viewer->state;
    if (piece->span.start != gap->span.end)
        *gap = (idle_gap){piece->span, GS_NONE};
    gap->span.end = piece->span.end;
    if (piece->call != GS_NONE && gap->drained_by == GS_NONE && waits(viewer->model, piece->call)) {
        const gs_call *call = &viewer->model->trace->calls.at[piece->call];
        if (call->start < gap->span.start &&
            call->end + viewer->model->order.tolerance >= gap->span.start)
            gap->drained_by = piece->call;
    }
    return gap->drained_by;
}

static void open_view(gs_viewer *viewer)
{
    viewer->state = gs_clone(&(idle_gap){{-1, -1}, GS_NONE}, 1, sizeof(idle_gap));
}

static void close_view(gs_viewer *viewer)
{
    free(viewer->state);
}

const gs_view_steps gs_by_sync = {
    .rest = "(no sync)", .open = open_view, .call = call_row, .idle = drainer, .close = close_view};
