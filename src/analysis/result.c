#include "analysis/result.h"

#include "util/radix.h"

#include <stdlib.h>

gs_quantiles gs_quantiles_of(gs_values *values)
{
    gs_values_sort(values);
    return (gs_quantiles){gs_values_quantile(values, 0.5, 0), gs_values_quantile(values, 0.99, 0),
                          gs_values_quantile(values, 0.999, 0), gs_values_quantile(values, 1, 0)};
}

static int by_duration(const void *left, const void *right)
{
    const gs_slow_iteration *a = left, *b = right;
    return a->duration != b->duration ? GS_ORDER(b->duration, a->duration)
                                      : GS_ORDER(a->start, b->start);
}

gs_slow_iterations gs_slow_worst(const gs_slow_iterations *slow, size_t most)
{
    gs_slow_iterations worst = {0};
    GS_EACH(each, *slow)
        GS_PUSH(worst, *each);
    GS_SORT(worst, by_duration);
    worst.count = (size_t)gs_min((int64_t)worst.count, (int64_t)most);
    return worst;
}

static void free_loop(gs_loop_summary *loop)
{
    GS_EACH(series, loop->series) {
        free(series->starts.at);
        free(series->latencies.at);
    }
    free(loop->series.at);
    free(loop->endpoints.at);
    free(loop->slow.at);
}

void gs_verdict_free(gs_verdict *verdict)
{
    free(verdict->facts.at);
    free(verdict->parts.at);
    free(verdict->path.at);
    free(verdict->kernels.at);
}

void gs_analysis_free(gs_analysis *analysis)
{
    gs_findings_free(&analysis->findings);
    gs_findings_free(&analysis->no_gain);
    GS_EACH(loop, analysis->loops)
        free_loop(loop);
    GS_EACH(note, analysis->notes)
        free(note->facts.at);
    gs_verdict_free(&analysis->verdict);
    GS_EACH(phase, analysis->phases)
        gs_verdict_free(&phase->verdict);
    free(analysis->phases.at);
    free(analysis->explanation.loops.at);
    free(analysis->explanation.fixes.at);
    free(analysis->census.entries.at);
    free(analysis->devices.at);
    free(analysis->loops.at);
    free(analysis->iteration_lines.at);
    GS_EACH(kernel, analysis->kernels)
        free(kernel->launchers.at);
    free(analysis->kernels.at);
    free(analysis->ranges.at);
    free(analysis->failed_calls.at);
    free(analysis->processes.at);
    free(analysis->notes.at);
    gs_arena_free(&analysis->arena);
    *analysis = (gs_analysis){0};
}
