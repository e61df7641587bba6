#include "breakdown/view.h"

#include "model/backward.h"
#include "model/thresholds.h"

uint32_t gs_viewer_cause_row(gs_viewer *viewer, gs_idle_cause cause)
{
    static const char *const names[GS_IDLE_CAUSE_COUNT] = {
        [GS_IDLE_PACING] = "(pacing)",           [GS_IDLE_OTHER_PROCESS] = "(other processes)",
        [GS_IDLE_TRACER] = "(tracing)",          [GS_IDLE_MISSING] = "(not recorded)",
        [GS_IDLE_UNEXPLAINED] = "(unexplained)",
    };
    return names[cause] ? gs_rows_named(viewer->rows, 0, GS_ROW_CAUSE, names[cause]) : GS_NONE;
}

uint32_t gs_viewer_patron(const gs_viewer *viewer, uint32_t call)
{
    const gs_model *model = viewer->model;
    uint32_t waiting = gs_model_backward(model, call).thread;
    return waiting != GS_NONE ? waiting : viewer->patrons[model->trace->calls.at[call].thread];
}

int64_t gs_viewer_dispatch_start(const gs_viewer *viewer, uint32_t call)
{
    const gs_site *site = gs_model_site(viewer->model, call);
    return viewer->model->trace->calls.at[call].start - (site->dialect >= GS_DIALECT_PYTORCH
                                                             ? GS_PYTHON_DISPATCH
                                                         : site->via ? GS_BRIEF_HOST_CODE
                                                                     : GS_SHORTEST_GAP);
}

uint32_t gs_viewer_dispatch_row(gs_viewer *viewer, const gs_host_code *code, int64_t time,
                                int64_t *until)
{
    if (code->after == GS_NONE)
        return GS_NONE;
    int64_t dispatch = gs_viewer_dispatch_start(viewer, code->after);
    if (time >= dispatch)
        return gs_viewer_call_row(viewer, code->after);
    *until = gs_min(*until, dispatch);
    return GS_NONE;
}

bool gs_viewer_is_steady(const gs_viewer *viewer, uint32_t call)
{
    size_t at = gs_spans_find(&viewer->steady_calls, call);
    return at < viewer->steady_calls.count && viewer->steady_calls.at[at].start <= call;
}
