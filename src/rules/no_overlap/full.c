#include "rules/no_overlap/full.h"

#include "findings/capacity.h"
#include "findings/finding.h"
#include "model/thresholds.h"
#include "replay/sharing.h"

#include <string.h>

static bool has_overlap_finding(const gs_observation *on)
{
    GS_EACH(finding, *on->findings)
        if (strcmp(finding->rule, "no-overlap") == 0)
            return true;
    return false;
}

void gs_no_overlap_observe(const gs_observation *on)
{
    const gs_model *model = on->model;
    const gs_trace *trace = model->trace;
    gs_span span = on->subject->span;
    gs_tally shapes = gs_kernels_tally(model, span);
    int64_t full = 0;
    const gs_tally_entry *top = NULL;
    GS_EACH(entry, shapes.entries) {
        const gs_op *op = &trace->ops.at[entry->first];
        if (!gs_kernel_saturates(&trace->devices.at[gs_op_device(trace, op)],
                                 gs_op_shape(trace, op)))
            continue;
        full = gs_add(full, entry->total);
        top = top ? top : entry;
    }
    if (top && top == shapes.entries.at && gs_share(full, span.end - span.start) >= GS_MUCH &&
        !has_overlap_finding(on)) {
        gs_finding finding = gs_kernel_finding("no-overlap", on->arena, model, top);
        gs_finding_word(&finding, on->arena, "no-overlap.full", false);
        finding.fix_id = "more-streams";
        /* Streams can still fill each kernel's tail, or make kernels share the cache. */
        finding.speedup = (gs_speedup){.known = true,
                                       .scope = gs_subject_scope(on->subject),
                                       .low = 0.95,
                                       .expected = 1,
                                       .high = 1.03};
        GS_PUSH(*on->no_gain, finding);
    }
    gs_tally_free(&shapes);
}
