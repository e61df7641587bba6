#include "model/loose_work.h"

#include "model/thresholds.h"

static void add_stretch(gs_loose_work *work, const gs_model *model, gs_span stretch)
{
    const gs_trace *trace = model->trace;
    for (size_t device = 0; device < trace->devices.count; device++) {
        const gs_spans *busy = &model->busy[device];
        for (size_t i = gs_spans_find(busy, stretch.start);
             i < busy->count && busy->at[i].start < stretch.end; i++)
            GS_PUSH(work->spans, (gs_span){gs_max(busy->at[i].start, stretch.start),
                                           gs_min(busy->at[i].end, stretch.end)});
    }
    for (uint32_t i = gs_trace_find_call(trace, stretch.start);
         i + 1 < trace->calls.count && trace->calls.at[i].start < stretch.end; i++) {
        const gs_call *call = &trace->calls.at[i];
        work->calls += call->op != GS_NONE;
        if (gs_call_api(trace, call)->class == GS_API_LAUNCH)
            GS_PUSH(work->spans, (gs_span){call->start, gs_min(gs_min(call[1].start, stretch.end),
                                                               call->start + GS_PYTHON_DISPATCH)});
    }
}

gs_loose_work gs_loose_work_find(const gs_model *model, const gs_spans *loops)
{
    gs_loose_work work = {0};
    int64_t start = model->window.span.start;
    GS_EACH(loop, *loops) {
        if (loop->start > start)
            add_stretch(&work, model, (gs_span){start, loop->start});
        start = gs_max(start, loop->end);
    }
    if (start < model->window.span.end)
        add_stretch(&work, model, (gs_span){start, model->window.span.end});
    gs_spans_merge(&work.spans);
    return work;
}
