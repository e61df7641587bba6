/* low-occupancy: a kernel that matters leaves much of the GPU unused. A launch trace cannot tell
 * whether more warps would be faster, so this gives a ceiling and an experiment. */
#include "findings/capacity.h"
#include "findings/finding.h"
#include "findings/rule.h"
#include "model/occupancy.h"
#include "model/thresholds.h"
#include "util/units.h"

#include <math.h>
#include <string.h>

/* Libraries trade occupancy for registers on purpose, and their launches are not the user's. */
static bool is_tuned_by_library(const gs_model *model, const gs_op *op)
{
    static const char *const marks[] = {"gemm",  "cutlass", "cudnn", "nccl",
                                        "nvjet", "flash",   "fmha"};
    /* Only a launch with no stack at all has to be known by its kernel's name. */
    bool has_stack = op->call != GS_NONE && model->trace->calls.at[op->call].stack != GS_NONE;
    for (size_t i = 0; !has_stack && i < GS_COUNT(marks); i++)
        if (strcasestr(gs_op_shape(model->trace, op)->name, marks[i]))
            return true;
    gs_dialect dialect =
        op->call == GS_NONE ? GS_DIALECT_CUDA : gs_model_site(model, op->call)->dialect;
    return dialect != GS_DIALECT_CUDA && dialect != GS_DIALECT_NUMBA && dialect != GS_DIALECT_CUPY;
}

/* How many kernels run at a time, on average, while any does. */
static double concurrency(const gs_model *model, const gs_tally *shapes, gs_span span)
{
    int64_t kernels = 0;
    int64_t busy = 0;
    GS_EACH(entry, shapes->entries)
        kernels = gs_add(kernels, entry->total);
    for (size_t device = 0; device < model->trace->devices.count; device++)
        busy += gs_spans_overlap(&model->busy[device], span);
    return fmax(1, gs_share(kernels, busy));
}

static const char *describe_lift(gs_finding *finding, gs_arena *arena, const gs_device_row *device,
                                 const gs_shape_row *shape)
{
    static const char *const wordings[] = {[GS_LIFT_REGISTERS] = "low-occupancy.registers",
                                           [GS_LIFT_SHARED] = "low-occupancy.shared",
                                           [GS_LIFT_CARVEOUT] = "low-occupancy.carveout",
                                           [GS_LIFT_BLOCK_SIZE] = "low-occupancy.block-size"};
    gs_lift lift = gs_occupancy_lift(device, shape);
    gs_facts *facts = &finding->facts;
    gs_facts_count(facts, arena, "registers", shape->registers);
    gs_facts_add(facts, arena, "shared", "%s",
                 gs_bytes_text(gs_add(shape->static_shared, shape->dynamic_shared)).text);
    gs_facts_add(facts, arena, "lift", "%s",
                 lift.kind == GS_LIFT_SHARED ? gs_bytes_text(lift.value).text
                                             : gs_count_text(lift.value).text);
    gs_facts_count(facts, arena, "lifted_per_sm", lift.blocks_per_sm);
    gs_facts_percent(facts, arena, "lifted", lift.theoretical);
    return wordings[lift.kind];
}

static void examine(const gs_observation *on, const gs_model *model, const gs_tally_entry *entry,
                    double share, double together)
{
    const gs_op *op = &model->trace->ops.at[entry->first];
    const gs_device_row *device = &model->trace->devices.at[gs_op_device(model->trace, op)];
    const gs_shape_row *shape = gs_op_shape(model->trace, op);
    gs_occupancy occupancy;
    if (!gs_occupancy_compute(&occupancy, device, shape) || occupancy.waves <= 0)
        return;
    double used = occupancy.waves / ceil(occupancy.waves);
    double low = model->settings->low_occupancy;
    bool small_grid = occupancy.waves < GS_USUALLY && occupancy.filled * together < low;
    bool limited = !small_grid && occupancy.theoretical < low;
    bool last_wave = occupancy.waves > 1 && (1 - used) / together >= GS_EMPTY_PLACES;
    if (!small_grid && !limited && !last_wave)
        return;

    gs_arena *arena = on->arena;
    gs_finding finding = gs_kernel_finding("low-occupancy", arena, model, entry);
    finding.fix_id = "fill-gpu";
    finding.shortens_gpu_work = true;
    const char *wording = limited ? describe_lift(&finding, arena, device, shape) : NULL;
    if (!wording)
        wording = limited      ? "low-occupancy"
                  : small_grid ? "low-occupancy.grid"
                               : "low-occupancy.last-wave";
    gs_finding_word(&finding, arena, wording, true);
    double filled = small_grid || limited ? fmin(1, occupancy.filled * together) : used;
    gs_facts_percent(&finding.facts, arena, "share", share);
    gs_facts_add(&finding.facts, arena, "ceiling", "%.3g", 1 / (1 - share * (1 - filled)));
    GS_PUSH(*on->findings, finding);
}

static void observe(const gs_observation *on)
{
    const gs_model *model = on->model;
    gs_span span = on->subject->span;
    const gs_loop *loop = on->subject->loop;
    int64_t time = span.end - span.start;
    if (loop && gs_loop_is_paced(loop))
        time = loop->iterations.at[loop->typical].latency * gs_loop_steady_count(loop);
    gs_tally shapes = gs_kernels_tally(model, span);
    double together = concurrency(model, &shapes, span);
    GS_EACH(entry, shapes.entries) {
        double share = fmin(1, gs_share(entry->total, time) / together);
        if (share >= GS_DOMINANT_KERNEL && entry->total / entry->count >= GS_SHORT_KERNEL &&
            !is_tuned_by_library(model, &model->trace->ops.at[entry->first]))
            examine(on, model, entry, share, together);
    }
    gs_tally_free(&shapes);
}

const gs_rule gs_rule_low_occupancy = {"low-occupancy", NULL, observe};
