/* queue-full: launches blocked because the host is about 1,000 operations ahead of the GPU. */
#include "findings/finding.h"
#include "findings/rule.h"

#include <stdlib.h>

/* The share of the time that the host must spend blocked. */
#define NOTICEABLE 0.02

static void describe_loop(gs_finding *finding, gs_arena *arena, const gs_model *model)
{
    const gs_loop *loop = gs_model_main_loop(model);
    if (!loop)
        return;
    gs_values gpu = {0};
    gs_values periods = {0};
    GS_EACH(iteration, loop->iterations) {
        GS_PUSH(gpu, iteration->gpu_time);
        GS_PUSH(periods, iteration->period);
    }
    gs_facts_time(&finding->facts, arena, "gpu_time", gs_values_quantile(&gpu, 0.5, 0));
    gs_facts_time(&finding->facts, arena, "quickest", gs_values_quantile(&periods, 0.01, 0));
    gs_facts_time(&finding->facts, arena, "slowest", gs_values_quantile(&periods, 1, 0));
    free(gpu.at);
    free(periods.at);
}

void gs_queue_full_observe(gs_analysis *analysis, const gs_model *model)
{
    gs_tally lines = {0};
    gs_finding finding = {.rule = "queue-full"};
    int64_t deepest = 0;
    for (uint32_t i = model->first_call; i < model->end_call; i++) {
        const gs_wait *wait = &model->waits[i];
        if (wait->kind != GS_WAIT_QUEUE_FULL)
            continue;
        gs_tally_add(&lines, gs_model_site(model, i)->line_id, i, wait->ns);
        finding.count++;
        finding.affected = gs_add(finding.affected, wait->ns);
        deepest = gs_max(deepest, wait->pending);
    }
    uint32_t call = gs_tally_finish(&lines).first;
    gs_span span = gs_steady_span(model);
    if (call == GS_NONE || gs_share(finding.affected, span.end - span.start) < NOTICEABLE)
        return;
    gs_arena *arena = &analysis->arena;
    gs_finding_place(&finding, arena, model, call);
    gs_finding_word(&finding, arena, "queue-full", true);
    gs_facts_count(&finding.facts, arena, "depth", deepest);
    gs_facts_time(&finding.facts, arena, "blocked", finding.affected);
    describe_loop(&finding, arena, model);
    GS_PUSH(analysis->findings, finding);
}
