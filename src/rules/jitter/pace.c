#include "rules/jitter/pace.h"

#include "model/iteration.h"

#include <math.h>
#include <stdlib.h>

#define PER_MILLE 1000

/* Where most iterations queue behind the one before, how much longer than its work the GPU takes
 * over each, for the gaps between operations; else 1. */
static double stretch_by_gaps(const gs_loop *loop)
{
    gs_values ratios = {0};
    int64_t done = 0;
    GS_EACH(iteration, loop->iterations) {
        int64_t end = gs_max(done, iteration->start + iteration->latency);
        bool queued = done > iteration->start + iteration->period;
        GS_PUSH(ratios,
                queued ? gs_scale(PER_MILLE, gs_share(end - done, iteration->gpu_time)) : 0);
        done = end;
    }
    double stretch = gs_share(gs_values_quantile(&ratios, 0.5, 0), PER_MILLE);
    free(ratios.at);
    return fmax(stretch, 1);
}

gs_pacer gs_pacer_of(const gs_model *model, const gs_loop *loop)
{
    double work = 0;
    GS_EACH(iteration, loop->iterations)
        work += (double)iteration->gpu_time;
    double length = (double)(loop->span.end - loop->span.start);
    return (gs_pacer){
        model, loop,
        loop->workers.count > 1 ? 0 : fmin(stretch_by_gaps(loop), length / fmax(work, 1))};
}

int64_t gs_pacer_time(const gs_pacer *pacer, const gs_iteration *iteration)
{
    return gs_max(gs_iteration_time(pacer->loop, iteration),
                  gs_scale(iteration->gpu_time, pacer->gpu_weight));
}

static gs_spent longest_op(const gs_pacer *pacer, const gs_iteration *iteration)
{
    gs_spent longest = {.call = GS_NONE, .op = GS_NONE};
    gs_indexes ops = gs_iteration_ops(pacer->model, pacer->loop, iteration);
    GS_EACH(index, ops) {
        const gs_op *op = &pacer->model->trace->ops.at[*index];
        if (op->end - op->start > longest.ns)
            longest = (gs_spent){1, op->end - op->start, {op->start, op->end}, op->call, *index};
    }
    free(ops.at);
    return longest;
}

bool gs_pacer_blame_gpu(const gs_pacer *pacer, const gs_iteration *iteration, gs_spike *spike)
{
    int64_t time = gs_pacer_time(pacer, iteration);
    if (time == gs_iteration_time(pacer->loop, iteration))
        return false;
    gs_spent longest = longest_op(pacer, iteration);
    *spike = (gs_spike){.cause = GS_SPIKE_GPU_WORK,
                        .span = {iteration->start, iteration->start + time},
                        .line = {.kind = GS_LINE_OP, .now = longest},
                        .ns = longest.ns,
                        .stranger = GS_NONE};
    return true;
}
