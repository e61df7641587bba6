/* no-overlap, for a loop whose copies and kernels take turns in one stream. */
#include "model/replay/edits.h"
#include "rules/finding.h"
#include "rules/rule.h"

/* A smaller copy is mostly latency, which no other stream hides. */
#define SMALLEST_COPY (INT64_C(64) * 1024)
/* The share of the GPU's work above which a stream is the only one that counts. */
#define ONE_STREAM 0.8
/* A pipeline takes new buffers, streams and events, which less than this does not repay. */
#define GAIN_FOR_PIPELINE 0.15

/* A pageable copy cannot run beside the host's next call: pageable-copy comes first. */
static bool can_overlap(const gs_plan *plan, const gs_step *step, uint32_t stream)
{
    const gs_task *task = gs_step_task(plan, step);
    return task && step->measured && step->tasks == 1 && task->stream == stream &&
           gs_task_is_transfer(task) && gs_task_op(plan, task)->bytes >= SMALLEST_COPY &&
           !gs_task_is_pageable(plan, task) && gs_step_api(plan, step)->class == GS_API_COPY;
}

static uint32_t add_free_lane(gs_plan *plan, uint32_t beside)
{
    uint32_t lane = gs_edit_fork_lane(plan, beside);
    plan->lanes.at[lane].parent = GS_NONE;
    plan->lanes.at[lane].backlog = plan->lanes.at[beside].backlog;
    return lane;
}

/* Each direction gets a stream. The host still waits for its results, so this holds for pieces of
 * one iteration's data as well as for independent iterations. */
static void pipeline(gs_plan *plan, const gs_candidate *candidate)
{
    uint32_t stream = gs_step_task(plan, gs_candidate_lead(candidate, plan))->stream;
    uint32_t to_device = add_free_lane(plan, stream);
    uint32_t to_host = add_free_lane(plan, stream);
    GS_EACH_STEP(step, plan, candidate) {
        gs_task *task = gs_step_task(plan, step);
        task->stream = task->engine == GS_ENGINE_TO_HOST ? to_host : to_device;
        task->channel = 0;
        if (task->stream == to_device)
            gs_edit_make_async(plan, step);
    }
    GS_EACH(step, plan->steps) {
        if (step->await != GS_AWAIT_STREAM || step->target != stream)
            continue;
        step->await = GS_AWAIT_DEVICE;
        step->target = plan->lanes.at[stream].stream.device;
    }
    gs_edit_lean_on_loads(plan);
}

static void describe(gs_finding *finding, const gs_search *search, const gs_candidate *candidate)
{
    const gs_plan *plan = search->plan;
    uint32_t stream = gs_step_task(plan, gs_candidate_lead(candidate, plan))->stream;
    int64_t computing = 0;
    GS_EACH(task, plan->tasks)
        if (task->stream == stream && !gs_task_is_transfer(task))
            computing = gs_add(computing, task->work);
    gs_facts_time(&finding->facts, search->arena, "computing",
                  computing / (int64_t)plan->slice.iterations);
}

static const gs_fix overlap_copies = {.rule = "no-overlap",
                                      .wording = "no-overlap.copies",
                                      .edit = pipeline,
                                      .describe = describe,
                                      .ceiling = true,
                                      .unproven = true,
                                      .follows = true};

static uint32_t only_stream(const gs_plan *plan)
{
    gs_tally streams = {0};
    int64_t work = 0;
    GS_EACH(task, plan->tasks) {
        gs_tally_add(&streams, task->stream, task->stream, task->work);
        work = gs_add(work, task->work);
    }
    gs_tally_entry top = gs_tally_finish(&streams);
    return gs_share(top.total, work) >= ONE_STREAM ? top.first : GS_NONE;
}

/* Overlap saves at most what all but the busiest engine take. */
static bool is_worth_trying(const gs_plan *plan, uint32_t stream)
{
    int64_t to_device = 0;
    int64_t to_host = 0;
    int64_t rest = 0;
    GS_EACH(task, plan->tasks) {
        int64_t *sum = task->engine == GS_ENGINE_TO_HOST ? &to_host : &to_device;
        sum = can_overlap(plan, &plan->steps.at[task->step], stream) ? sum : &rest;
        *sum = gs_add(*sum, task->work);
    }
    int64_t hidden =
        gs_add(gs_add(to_device, to_host), rest) - gs_max(gs_max(to_device, to_host), rest);
    return gs_share(hidden, plan->traced) >= GAIN_FOR_PIPELINE;
}

void gs_no_overlap_offer_copies(gs_search *search)
{
    const gs_plan *plan = search->plan;
    uint32_t stream = plan->slice.loop && !plan->slice.loop->paced ? only_stream(plan) : GS_NONE;
    if (stream == GS_NONE || !is_worth_trying(plan, stream))
        return;
    gs_candidate *candidate = gs_search_candidate(search, &overlap_copies, 0);
    candidate->min_gain = GAIN_FOR_PIPELINE;
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        const gs_step *step = &plan->steps.at[i];
        if (can_overlap(plan, step, stream))
            gs_candidate_add(candidate, plan, i, gs_step_task(plan, step)->work);
    }
}
