/* launch-bound: issuing the work takes longer than running it. */
#include "findings/finding.h"
#include "findings/rule.h"
#include "findings/runs.h"
#include "findings/stalls.h"
#include "model/thresholds.h"
#include "replay/edits.h"
#include "util/units.h"

#include <math.h>
#include <stdlib.h>

enum {
    STAGED_BYTES_PER_NS = 10
};

static void batch_run(gs_dag *dag, const uint32_t *steps, size_t count)
{
    gs_task *all = gs_step_task(dag, &dag->steps.at[steps[0]]);
    int64_t work = 0;
    int64_t launches = 0;
    gs_values own_code = {0};
    for (size_t i = 0; i < count; i++) {
        gs_step *step = &dag->steps.at[steps[i]];
        const gs_task *task = gs_step_task(dag, step);
        launches += task != NULL;
        work += task ? task->work : 0;
        if (i > 0) {
            GS_PUSH(own_code, step->host - gs_dispatch_time(dag, step));
            step->host = 0;
            gs_edit_drop(dag, step);
        }
    }
    /* What the host does for each item stays, but the odd interruption goes with the loop. */
    dag->steps.at[steps[0]].host += gs_values_quantile(&own_code, 0.5, 0) * (int64_t)own_code.count;
    free(own_code.at);
    double load = (double)launches * all->load;
    all->work =
        gs_scale(work / gs_max(1, launches), fmax(1, load * gs_dag_choose(dag, 1.5, 0.5, 0)));
    all->room = (float)fmin(1, (double)launches * all->room);
    all->load = (float)fmin(1, load);
}

static void batch(gs_dag *dag, const gs_candidate *candidate)
{
    gs_candidate_each_run(dag, candidate, batch_run);
}

static void merge_run(gs_dag *dag, const uint32_t *steps, size_t count)
{
    gs_step *kept = &dag->steps.at[steps[count - 1]];
    gs_task *all = gs_step_task(dag, kept);
    int64_t bytes = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        gs_step *step = &dag->steps.at[steps[i]];
        bytes += gs_task_op(dag, gs_step_task(dag, step))->bytes;
        gs_edit_drop(dag, step);
    }
    /* A tiny upload by itself becomes a kernel's argument. */
    if (count == 1) {
        gs_edit_drop(dag, kept);
        return;
    }
    const gs_shape_row *shape = gs_task_shape(dag, all);
    int64_t time = gs_pinned_copy_time(dag, shape->direction, bytes) -
                   gs_pinned_copy_time(dag, shape->direction, 0);
    all->work += time;
    if (!gs_shape_is_pageable(shape))
        return;
    /* Too large now to travel inside the command stream, it is staged, and waits for the stream. */
    if (kept->await == GS_AWAIT_NOTHING && !gs_step_api(dag, kept)->async) {
        kept->await = GS_AWAIT_STREAM;
        kept->target = all->stream;
        kept->after = kept->entry;
    }
    *(kept->await == GS_AWAIT_NOTHING ? &kept->entry : &kept->after) += bytes / STAGED_BYTES_PER_NS;
}

static void merge(gs_dag *dag, const gs_candidate *candidate)
{
    gs_candidate_each_run(dag, candidate, merge_run);
}

static void describe_copies(gs_finding *finding, const gs_search *search,
                            const gs_candidate *candidate)
{
    const gs_task *task = gs_step_task(search->dag, gs_candidate_lead(candidate, search->dag));
    gs_runs_describe(finding, search, candidate);
    finding->kernel = NULL;
    gs_facts_add(&finding->facts, search->arena, "bytes", "%s",
                 gs_bytes_text(gs_task_op(search->dag, task)->bytes).text);
}

static const gs_fix use_graph = {.id = "graph",
                                 .conditions = GS_IF_FIXED_ARGUMENTS,
                                 .cost = gs_runs_graph_cost,
                                 .rule = "launch-bound",
                                 .wording = "launch-bound",
                                 .edit = gs_runs_make_graphs,
                                 .describe = gs_runs_describe};
/* Building a graph costs more than launching its kernels once; fusing them gains at most as much.
 */
static const gs_fix fuse = {.id = "fuse",
                            .conditions = GS_IF_WORK_CAN_GO,
                            .told = GS_TOLD_NEVER,
                            .rule = "launch-bound",
                            .wording = "launch-bound.fuse",
                            .edit = gs_runs_make_graphs,
                            .describe = gs_runs_describe};
static const gs_fix use_batch = {.id = "batch",
                                 .conditions = GS_IF_SEPARATE_ITEMS,
                                 .rule = "launch-bound",
                                 .also = "low-occupancy",
                                 .wording = "launch-bound.batch",
                                 .edit = batch,
                                 .describe = gs_runs_describe};
static const gs_fix merge_copies = {.id = "merge-copies",
                                    .conditions = GS_IF_RESULT_CAN_WAIT,
                                    .rule = "launch-bound",
                                    .wording = "launch-bound.copies",
                                    .edit = merge,
                                    .describe = describe_copies};
static const gs_fix pass_as_argument = {.id = "pass-as-argument",
                                        .conditions = GS_IF_READ_ONLY,
                                        .rule = "launch-bound",
                                        .wording = "launch-bound.argument",
                                        .edit = merge,
                                        .describe = describe_copies};

/* A tiny grid that runs for long is a matter of occupancy, not of launches. */
static bool is_tiny_kernel(const gs_dag *dag, const gs_step *step)
{
    const gs_task *task = gs_step_task(dag, step);
    const gs_shape_row *shape = gs_task_shape(dag, task);
    return shape->kind == GS_OP_KERNEL && task->work < GS_SEVERAL * dag->model->costs.launch &&
           shape->grid_x > 0 &&
           (double)shape->grid_x * (double)shape->grid_y * (double)shape->grid_z <= GS_TINY_GRID;
}

/* Offers each long stretch of the run that launches nothing but one tiny kernel. */
static void offer_batch(gs_search *search, const uint32_t *steps, size_t count, size_t launches)
{
    const gs_dag *dag = search->dag;
    const gs_shape_row *repeated = NULL;
    size_t first = 0;
    size_t repeats = 0;
    for (size_t i = 0; launches >= GS_BATCH_LAUNCHES && i <= count; i++) {
        const gs_task *task = i < count ? gs_step_task(dag, &dag->steps.at[steps[i]]) : NULL;
        const gs_shape_row *shape = task ? gs_task_shape(dag, task) : NULL;
        if (i < count && (!shape || shape == repeated)) {
            repeats += shape != NULL;
            continue;
        }
        if (repeats >= GS_BATCH_LAUNCHES && is_tiny_kernel(dag, &dag->steps.at[steps[first]]))
            gs_candidate_add_run(gs_search_candidate(search, &use_batch, 0), dag, steps + first,
                                 i - first);
        repeated = shape;
        first = i;
        repeats = 1;
    }
}

static const gs_fix *fewer_launches(const gs_search *search)
{
    return search->dag->slice.loop ? &use_graph : &fuse;
}

static void offer_graph(gs_search *search, const uint32_t *steps, size_t count, size_t launches)
{
    if (search->dag->slice.loop || launches >= GS_MANY)
        gs_candidate_add_run(gs_search_candidate(search, fewer_launches(search), 0), search->dag,
                             steps, count);
}

/* A host that stays ahead leaves only the gaps between kernels, which is no launch-bound loop. */
static void demand_more_when_ahead(gs_search *search)
{
    gs_candidate *graph = gs_search_candidate(search, fewer_launches(search), 0);
    int64_t work = 0;
    GS_EACH_STEP(step, search->dag, graph)
        work += gs_step_task(search->dag, step) ? gs_step_task(search->dag, step)->work : 0;
    if (work > graph->affected)
        graph->effort = GS_EFFORT_REDESIGN;
}

static const gs_shape_row *small_copy(const gs_dag *dag, const gs_step *step)
{
    const gs_task *task = gs_step_task(dag, step);
    if (!task || task->node || step->tasks != 1 || gs_task_shape(dag, task)->kind != GS_OP_COPY ||
        gs_task_op(dag, task)->bytes >= GS_SMALL_COPY || gs_step_is_setup(dag, step))
        return NULL;
    return gs_task_shape(dag, task);
}

static bool feeds_kernel(const gs_search *search, const gs_step *step)
{
    const gs_dag *dag = search->dag;
    const gs_task *next = gs_step_task_after(dag, step);
    /* One that waits for earlier work is a hidden sync, with the same fix. */
    bool waited =
        step->await != GS_AWAIT_NOTHING && dag->model->order.waits[step->call].kind != GS_WAIT_NONE;
    return gs_step_is_tiny_upload(dag, step) && !waited && next &&
           gs_task_shape(dag, next)->kind == GS_OP_KERNEL && dag->slice.loop;
}

static void offer_copies(gs_search *search)
{
    const gs_dag *dag = search->dag;
    gs_indexes run = {0};
    GS_EACH(first, dag->steps) {
        const gs_shape_row *shape = small_copy(dag, first);
        if (!shape || (first->previous != GS_NONE && !first->not_before &&
                       small_copy(dag, &dag->steps.at[first->previous]) == shape))
            continue;
        run.count = 0;
        for (uint32_t i = (uint32_t)(first - dag->steps.at);
             i != GS_NONE && small_copy(dag, &dag->steps.at[i]) == shape &&
             (run.count == 0 || !dag->steps.at[i].not_before);
             i = dag->steps.at[i].next)
            GS_PUSH(run, i);
        if (run.count > GS_SEVERAL)
            gs_candidate_add_run(gs_search_candidate(search, &merge_copies, 0), dag, run.at,
                                 run.count);
        else if (run.count == 1 && feeds_kernel(search, first))
            gs_candidate_add_run(gs_search_candidate(search, &pass_as_argument, 0), dag, run.at, 1);
    }
    free(run.at);
}

static void propose(gs_search *search)
{
    gs_runs_visit(search, SIZE_MAX, offer_batch);
    offer_copies(search);

    gs_runs_visit(search, GS_GRAPH_LAUNCHES, offer_graph);
    demand_more_when_ahead(search);
}

const gs_rule gs_rule_launch_bound = {"launch-bound", propose, NULL};
