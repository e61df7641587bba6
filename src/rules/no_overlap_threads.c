/* no-overlap, for worker threads that share the legacy default stream. */
#include "model/replay/edits.h"
#include "rules/capacity.h"
#include "rules/finding.h"
#include "rules/rule.h"

#include <stdlib.h>

/* Threads that launch at once contend for the driver's locks, which a small gain may not survive.
 */
#define GAIN_FOR_STREAMS 0.15

/* A sync on the default stream then waits for its own thread's work alone. */
static void give_each_a_stream(gs_plan *plan, const gs_candidate *candidate)
{
    uint32_t shared = gs_step_task(plan, gs_candidate_lead(candidate, plan))->stream;
    uint32_t *own = gs_alloc_indexes(plan->model->trace->threads.count);
    GS_EACH(step, plan->steps) {
        if (own[step->thread] == GS_NONE)
            own[step->thread] = gs_edit_fork_lane(plan, shared);
        if (step->await == GS_AWAIT_STREAM && step->target == shared)
            step->target = own[step->thread];
    }
    GS_EACH(task, plan->tasks) {
        if (task->stream != shared)
            continue;
        task->stream = own[plan->steps.at[task->step].thread];
        task->channel = 0;
    }
    free(own);
    gs_edit_lean_on_loads(plan);
}

static void describe(gs_finding *finding, const gs_search *search, const gs_candidate *candidate)
{
    const gs_plan *plan = search->plan;
    const gs_task *task = gs_step_task(plan, gs_candidate_lead(candidate, plan));
    gs_map threads = {0};
    GS_EACH_STEP(step, plan, candidate)
        gs_map_number(&threads, step->thread);
    gs_facts_count(&finding->facts, search->arena, "workers", (int64_t)threads.count);
    gs_map_free(&threads);
    if (task->engine == GS_ENGINE_SMS)
        gs_finding_name_kernel(finding, search->arena, plan->model->trace, gs_task_op(plan, task));
}

static const gs_fix stream_for_each = {.rule = "no-overlap",
                                       .wording = "no-overlap.threads",
                                       .edit = give_each_a_stream,
                                       .describe = describe,
                                       .ceiling = true};

/* Python's threads take turns anyway, for the interpreter's lock. */
static bool works_in_legacy_stream(const gs_plan *plan, const gs_step *step)
{
    const gs_task *task = gs_step_task(plan, step);
    return task && step->measured && plan->lanes.at[task->stream].stream.kind == GS_STREAM_LEGACY &&
           gs_step_site(plan, step)->dialect < GS_DIALECT_PYTORCH;
}

/* The legacy stream that both the loop and one of its fellow workers use, or GS_NONE. */
static uint32_t shared_stream(const gs_plan *plan)
{
    uint32_t stream = GS_NONE;
    GS_EACH(step, plan->steps) {
        if (!works_in_legacy_stream(plan, step))
            continue;
        if (gs_loop_has_thread(plan->slice.loop, step->thread))
            stream = gs_step_task(plan, step)->stream;
        else if (gs_step_task(plan, step)->stream == stream)
            return stream;
    }
    return GS_NONE;
}

void gs_no_overlap_offer_threads(gs_search *search)
{
    const gs_plan *plan = search->plan;
    uint32_t stream = plan->slice.loop ? shared_stream(plan) : GS_NONE;
    if (stream == GS_NONE)
        return;
    gs_candidate *candidate = gs_search_candidate(search, &stream_for_each, 0);
    candidate->min_gain = GAIN_FOR_STREAMS;
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        const gs_task *task = gs_step_task(plan, &plan->steps.at[i]);
        if (works_in_legacy_stream(plan, &plan->steps.at[i]) && task->stream == stream)
            gs_candidate_add(candidate, plan, i, task->work);
    }
}
