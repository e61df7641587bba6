/* no-overlap's answer for a GPU that is full: more streams will not help, and the arithmetic. */
#include "findings/capacity.h"
#include "findings/finding.h"
#include "findings/rule.h"
#include "replay/sharing.h"

#include <string.h>

/* The share of the time that a kernel takes before anyone thinks of overlapping it. */
#define DOMINANT 0.25

static bool has_overlap_finding(const gs_analysis *analysis)
{
    GS_EACH(finding, analysis->findings)
        if (strcmp(finding->rule, "no-overlap") == 0)
            return true;
    return false;
}

void gs_no_overlap_observe(gs_analysis *analysis, const gs_model *model)
{
    const gs_trace *trace = model->trace;
    gs_span span = gs_steady_span(model);
    gs_tally shapes = gs_kernels_tally(model, span);
    int64_t full = 0;
    const gs_tally_entry *top = NULL;
    GS_EACH(entry, shapes.entries) {
        const gs_op *op = &trace->ops.at[entry->first];
        if (gs_kernel_demand(&trace->devices.at[gs_op_device(trace, op)], gs_op_shape(trace, op))
                .load < 0.9)
            continue;
        full = gs_add(full, entry->total);
        top = top ? top : entry;
    }
    if (top && top == shapes.entries.at && gs_share(full, span.end - span.start) >= DOMINANT &&
        !has_overlap_finding(analysis)) {
        gs_finding finding = gs_kernel_finding("no-overlap", &analysis->arena, model, top);
        gs_finding_word(&finding, &analysis->arena, "no-overlap.full", false);
        /* Streams can still fill each kernel's tail, or make kernels share the cache. */
        finding.speedup = (gs_speedup){.known = true,
                                       .whole_window = !gs_model_main_loop(model),
                                       .low = 0.95,
                                       .expected = 1,
                                       .high = 1.03};
        GS_PUSH(analysis->no_gain, finding);
    }
    gs_tally_free(&shapes);
}
