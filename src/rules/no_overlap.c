/* no-overlap: work that could run together did not. A sync between streams is explicit_sync.c's. */
#include "model/order.h"
#include "model/replay/edits.h"
#include "model/replay/sharing.h"
#include "rules/capacity.h"
#include "rules/finding.h"
#include "rules/runs.h"
#include "rules/stalls.h"

enum {
    MOST_STREAMS = 8,
    LEAST_KERNELS = 4
};
/* Shorter kernels are limited by their launches, in any number of streams. */
#define SHORTEST_KERNEL (15 * GS_US)

static void describe(gs_finding *finding, const gs_search *search, const gs_candidate *candidate)
{
    const gs_plan *plan = search->plan;
    const gs_task *task = gs_step_task(plan, gs_candidate_lead(candidate, plan));
    gs_map streams = {0};
    gs_map channels = {0};
    GS_EACH(each, plan->tasks) {
        if (each->op == GS_NONE || plan->lanes.at[each->stream].stream.kind == GS_STREAM_LEGACY)
            continue;
        gs_map_number(&streams, each->stream);
        if (each->engine == GS_ENGINE_SMS)
            gs_map_number(&channels, each->channel);
    }
    gs_facts_count(&finding->facts, search->arena, "streams", (int64_t)streams.count);
    gs_facts_count(&finding->facts, search->arena, "queues", (int64_t)channels.count);
    gs_map_free(&streams);
    gs_map_free(&channels);
    gs_finding_name_kernel(finding, search->arena, plan->model->trace, gs_task_op(plan, task));
}

/* Each operation joins the stream that its thread used last: the one whose data it works on. */
static void leave_legacy_stream(gs_plan *plan, const gs_candidate *candidate)
{
    GS_EACH_STEP(step, plan, candidate) {
        const gs_task *before = gs_step_task_before(plan, step);
        for (uint32_t i = step->first_task; before && i < step->first_task + step->tasks; i++) {
            plan->tasks.at[i].stream = before->stream;
            plan->tasks.at[i].channel = before->channel;
            plan->tasks.at[i].gap =
                gs_min(plan->tasks.at[i].gap, 2 * plan->model->costs.pinned_latency);
        }
    }
    gs_edit_lean_on_loads(plan);
}

static void add_queues(gs_plan *plan, const gs_candidate *candidate)
{
    (void)candidate;
    GS_EACH(task, plan->tasks)
        task->channel = 0;
    gs_edit_lean_on_loads(plan);
}

static void spread_run(gs_plan *plan, const uint32_t *steps, size_t count)
{
    uint32_t parent = gs_step_task(plan, &plan->steps.at[steps[0]])->stream;
    uint32_t forks[MOST_STREAMS];
    size_t known = 0;
    for (uint32_t i = 0; i < plan->lanes.count && known < MOST_STREAMS; i++)
        if (plan->lanes.at[i].parent == parent)
            forks[known++] = i;
    while (known < MOST_STREAMS)
        forks[known++] = gs_edit_fork_lane(plan, parent);
    for (size_t i = 0; i < count; i++) {
        gs_task *task = gs_step_task(plan, &plan->steps.at[steps[i]]);
        task->stream = forks[i % MOST_STREAMS];
        task->channel = 0;
    }
}

static void spread(gs_plan *plan, const gs_candidate *candidate)
{
    gs_candidate_each_run(plan, candidate, spread_run);
    gs_edit_lean_on_loads(plan);
}

static const gs_fix leave_legacy = {.rule = "no-overlap",
                                    .wording = "no-overlap.legacy",
                                    .edit = leave_legacy_stream,
                                    .describe = describe};
static const gs_fix more_queues = {
    .rule = "no-overlap", .wording = "no-overlap.queues", .edit = add_queues, .describe = describe};
static const gs_fix more_streams = {.rule = "no-overlap",
                                    .wording = "no-overlap.one-stream",
                                    .edit = spread,
                                    .describe = describe,
                                    .ceiling = true,
                                    .unproven = true};

static void offer_legacy(gs_search *search)
{
    const gs_plan *plan = search->plan;
    int64_t beside = 0;
    gs_map blocking = {0};
    GS_EACH(task, plan->tasks)
        if (task->op != GS_NONE && plan->lanes.at[task->stream].stream.kind == GS_STREAM_BLOCKING) {
            gs_map_number(&blocking, task->stream);
            beside += task->work;
        }
    gs_candidate *candidate = gs_search_candidate(search, &leave_legacy, 0);
    for (uint32_t i = 0; blocking.count > 1 && i < plan->steps.count; i++) {
        const gs_task *task = gs_step_task(plan, &plan->steps.at[i]);
        if (task && plan->lanes.at[task->stream].stream.kind == GS_STREAM_LEGACY &&
            plan->steps.at[i].await == GS_AWAIT_NOTHING)
            gs_candidate_add(candidate, plan, i, task->work + 1);
    }
    if (candidate->steps.count)
        candidate->affected += beside;
    gs_map_free(&blocking);
}

static void offer_queues(gs_search *search)
{
    const gs_plan *plan = search->plan;
    gs_map owner = {0};
    GS_EACH(task, plan->tasks) {
        if (task->op == GS_NONE || !task->channel || task->engine != GS_ENGINE_SMS || task->node ||
            task->load > 0.5F)
            continue;
        const gs_stream *stream = &plan->lanes.at[task->stream].stream;
        uint64_t queue = (uint64_t)stream->device << 8 | task->channel;
        if (gs_map_get(&owner, queue) == GS_NONE)
            gs_map_set(&owner, queue, task->stream);
        if (gs_map_get(&owner, queue) != task->stream && stream->kind != GS_STREAM_LEGACY)
            gs_candidate_add(gs_search_candidate(search, &more_queues, 0), plan, task->step,
                             task->work);
    }
    gs_map_free(&owner);
}

static bool leaves_sms_idle(const gs_plan *plan, const gs_task *task)
{
    const gs_device_row *device =
        &plan->model->trace->devices.at[plan->lanes.at[task->stream].stream.device];
    if (task->engine != GS_ENGINE_SMS || task->work < SHORTEST_KERNEL || task->load > 0.5F ||
        gs_step_site(plan, &plan->steps.at[task->step])->dialect != GS_DIALECT_CUDA)
        return false;
    double spread = gs_kernel_demand(device, gs_task_shape(plan, task)).spread;
    return spread > 0 && spread <= 0.5;
}

static void offer_streams(gs_search *search, const uint32_t *steps, size_t count, size_t launches)
{
    const gs_plan *plan = search->plan;
    uint32_t stream = gs_step_task(plan, &plan->steps.at[steps[0]])->stream;
    size_t small = 0;
    for (size_t i = 0; i < count; i++) {
        const gs_task *task = gs_step_task(plan, &plan->steps.at[steps[i]]);
        if (task && task->stream != stream)
            return;
        small += task && leaves_sms_idle(plan, task);
    }
    if (launches < LEAST_KERNELS || small < LEAST_KERNELS)
        return;
    gs_candidate *candidate = gs_search_candidate(search, &more_streams, 0);
    for (size_t i = 0; i < count; i++) {
        const gs_task *task = gs_step_task(plan, &plan->steps.at[steps[i]]);
        if (task && leaves_sms_idle(plan, task))
            gs_candidate_add(candidate, plan, steps[i], task->work);
    }
    gs_candidate_end_run(candidate);
}

void gs_no_overlap_propose(gs_search *search)
{
    offer_legacy(search);
    offer_queues(search);
    if (search->round == 0)
        gs_runs_visit(search, 0, offer_streams);
    gs_no_overlap_offer_threads(search);
    gs_no_overlap_offer_copies(search);
}
