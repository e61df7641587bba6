#include "findings/capacity.h"

#include "findings/finding.h"
#include "model/occupancy.h"
#include "model/place.h"
#include "model/thresholds.h"
#include "replay/sharing.h"

#include <math.h>

gs_tally gs_kernels_tally(const gs_model *model, gs_span span)
{
    const gs_trace *trace = model->trace;
    gs_tally shapes = {0};
    for (uint32_t i = gs_trace_find_op(trace, span.start);
         i < trace->ops.count && trace->ops.at[i].start < span.end; i++) {
        const gs_op *op = &trace->ops.at[i];
        if (gs_op_shape(trace, op)->kind == GS_OP_KERNEL)
            gs_tally_add(&shapes, op->shape, i, op->end - op->start);
    }
    gs_tally_sort(&shapes);
    return shapes;
}

void gs_facts_capacity(gs_facts *facts, gs_arena *arena, const gs_device_row *device,
                       const gs_shape_row *shape)
{
    gs_occupancy occupancy;
    if (!gs_occupancy_compute(&occupancy, device, shape) || occupancy.waves <= 0)
        return;
    gs_facts_count(facts, arena, "blocks", occupancy.blocks);
    gs_facts_count(facts, arena, "threads", occupancy.threads);
    gs_facts_count(facts, arena, "sms", device->sm_count);
    gs_facts_count(facts, arena, "per_sm", occupancy.blocks_per_sm);
    gs_facts_count(facts, arena, "capacity", occupancy.capacity);
    gs_facts_add(facts, arena, "limiter", "%s", gs_limit_name(occupancy.limiter));
    if (occupancy.waves < GS_NEGLIGIBLE)
        gs_facts_add(facts, arena, "waves", "under 0.01");
    else
        gs_facts_add(facts, arena, "waves", occupancy.waves < 1 ? "%.2f" : "%.1f", occupancy.waves);
    gs_facts_percent(facts, arena, "occupancy", occupancy.theoretical);
    gs_facts_percent(facts, arena, "filled", occupancy.filled);
    if (occupancy.filled < GS_NEARLY_ALL * occupancy.theoretical)
        gs_facts_flag(facts, gs_kernel_saturates(device, shape) ? "saturates" : "part_filled");
    if (occupancy.waves < 1)
        gs_facts_flag(facts, "has_room");
    gs_facts_count(facts, arena, "fit", (int64_t)fmax(1, floor(1 / occupancy.waves)));
}

void gs_finding_name_kernel(gs_finding *finding, gs_arena *arena, const gs_trace *trace,
                            const gs_op *op)
{
    finding->kernel = gs_arena_copy(arena, gs_shape_text(gs_op_shape(trace, op)).text);
    gs_facts_capacity(&finding->facts, arena, &trace->devices.at[gs_op_device(trace, op)],
                      gs_op_shape(trace, op));
}

gs_finding gs_kernel_finding(const char *rule, gs_arena *arena, const gs_model *model,
                             const gs_tally_entry *entry)
{
    const gs_trace *trace = model->trace;
    const gs_op *op = &trace->ops.at[entry->first];
    gs_finding finding = {.rule = rule, .count = entry->count, .affected = entry->total};
    if (op->call != GS_NONE)
        gs_finding_place(&finding, arena, model, op->call);
    finding.instance = (gs_span){op->start, op->end};
    gs_finding_name_kernel(&finding, arena, trace, op);
    return finding;
}
