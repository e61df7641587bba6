#include "findings/runs.h"

#include "findings/finding.h"
#include "findings/stalls.h"
#include "model/place.h"
#include "model/thresholds.h"
#include "replay/edits.h"

#include <math.h>
#include <stdlib.h>

/* Capturing, instantiating and uploading a node takes as long as this many launches: 1.7 to 1.9 on
 * an H100, for graphs of 10 to 1,000 kernels. */
#define LAUNCHES_FOR_A_NODE 1.8

/* Each node has to be made, and each graph launched: the square root is where the two balance. */
size_t gs_graph_length(const gs_dag *dag)
{
    enum {
        LONGEST = 100
    };
    double launches = (double)dag->tasks.count * dag->slice.weight;
    return (size_t)gs_clamp(GS_MANY * lround(sqrt(launches / 2) / GS_MANY), GS_MANY, LONGEST);
}

/* A launch that is slow for a reason of its own would be as slow in a graph. */
static bool can_be_captured(const gs_search *search, const gs_step *step, bool through_waits)
{
    const gs_dag *dag = search->dag;
    const gs_task *task = gs_step_task(dag, step);
    if (!step->measured || gs_model_is_first_use(dag->model, step->call))
        return false;
    if (through_waits && (gs_step_waits(dag, step) || (task && gs_task_is_transfer(task))))
        return true;
    if (search->culprits[gs_step_index(dag, step)] != GS_NONE)
        return false;
    if (!task)
        return step->dropped || (step->await == GS_AWAIT_NOTHING &&
                                 step->entry < GS_BRIEF_HOST_CODE && !gs_step_is_setup(dag, step));
    const gs_shape_row *shape = gs_task_shape(dag, task);
    return step->await == GS_AWAIT_NOTHING && !task->node && !gs_shape_is_pageable(shape) &&
           gs_step_api(dag, step)->class != GS_API_GRAPH_LAUNCH && shape->kind != GS_OP_GRAPH;
}

typedef struct {
    gs_indexes steps;
    size_t launches, launched_to; /* the steps up to the last launch */
    uint32_t iteration;
    bool spans_iterations;
} run;

static void end_run(gs_search *search, run *r, gs_run_visitor *visit)
{
    if (r->launches > 1)
        visit(search, r->steps.at, r->launched_to, r->launches);
    r->steps.count = r->launches = r->launched_to = 0;
    r->spans_iterations = false;
}

static bool continues(run *r, const gs_dag *dag, const gs_step *step, size_t spanning)
{
    if (step->not_before || step->host - gs_dispatch_time(dag, step) > GS_BRIEF_HOST_CODE)
        return false;
    if (step->iteration == r->iteration)
        return true;
    r->spans_iterations |= r->launches <= 2;
    return r->spans_iterations && r->launches < spanning;
}

static void visit_runs(gs_search *search, size_t spanning, bool through_waits,
                       gs_run_visitor *visit)
{
    const gs_dag *dag = search->dag;
    run r = {0};
    GS_EACH(first, dag->steps) {
        if (first->previous != GS_NONE)
            continue;
        for (uint32_t i = (uint32_t)(first - dag->steps.at); i != GS_NONE;
             i = dag->steps.at[i].next) {
            const gs_step *step = &dag->steps.at[i];
            bool captured = can_be_captured(search, step, through_waits);
            if (!captured || step->handed_over ||
                (r.launches && !continues(&r, dag, step, spanning)))
                end_run(search, &r, visit);
            r.iteration = step->iteration;
            const gs_task *task = captured ? gs_step_task(dag, step) : NULL;
            bool launches = task && !(through_waits && gs_task_is_transfer(task));
            if (captured && (r.launches || launches))
                GS_PUSH(r.steps, i);
            if (launches) {
                r.launches++;
                r.launched_to = r.steps.count;
            }
        }
        end_run(search, &r, visit);
    }
    free(r.steps.at);
}

void gs_runs_visit(gs_search *search, size_t spanning, gs_run_visitor *visit)
{
    visit_runs(search, spanning, false, visit);
}

void gs_runs_visit_through_waits(gs_search *search, gs_run_visitor *visit)
{
    visit_runs(search, 0, true, visit);
}

void gs_candidate_add_run(gs_candidate *candidate, const gs_dag *dag, const uint32_t *steps,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const gs_step *step = &dag->steps.at[steps[i]];
        int64_t cost = gs_max(0, gs_step_cost(step)) + gs_dispatch_time(dag, step);
        /* Launches cost much alike, so that by their times noise would choose the line. */
        gs_candidate_add(candidate, dag, steps[i], step->measured && gs_step_task(dag, step));
        candidate->affected += cost;
    }
    gs_candidate_end_run(candidate);
}

void gs_runs_make_graphs(gs_dag *dag, const gs_candidate *candidate)
{
    gs_candidate_each_run(dag, candidate, gs_edit_make_graph);
}

int64_t gs_runs_graph_cost(const gs_dag *dag, const gs_candidate *candidate)
{
    int64_t nodes = 0;
    GS_EACH_STEP(step, dag, candidate)
        nodes += gs_step_task(dag, step) != NULL;
    nodes /= gs_min(gs_candidate_runs(candidate), (int64_t)dag->slice.iterations);
    return gs_scale(nodes * dag->model->costs.launch, LAUNCHES_FOR_A_NODE);
}

void gs_runs_describe(gs_finding *finding, const gs_search *search, const gs_candidate *candidate)
{
    const gs_dag *dag = search->dag;
    int64_t iterations = (int64_t)dag->slice.iterations;
    int64_t launches = 0;
    int64_t memsets = 0;
    int64_t copies = 0;
    int64_t work = 0;
    GS_EACH_STEP(step, dag, candidate) {
        const gs_task *task = gs_step_task(dag, step);
        copies += task && gs_task_shape(dag, task)->kind == GS_OP_COPY;
        launches += task != NULL;
        memsets += task && gs_task_shape(dag, task)->kind == GS_OP_MEMSET;
        work += task ? task->work : 0;
    }
    const gs_task *lead = gs_step_task(dag, gs_candidate_lead(candidate, dag));
    if (lead)
        finding->kernel =
            gs_arena_copy(search->arena, gs_shape_text(gs_task_shape(dag, lead)).text);
    finding->count = gs_dag_count_in_all(dag, launches);
    int64_t each = (launches + iterations / 2) / iterations;
    if (each > 1)
        gs_facts_count(&finding->facts, search->arena, "launches", each);
    if (copies + memsets >= iterations)
        gs_facts_flag(&finding->facts, copies && memsets ? "both_kinds"
                                       : copies          ? "with_copies"
                                                         : "with_memsets");
    if (each >= GS_MANY && gs_exceeds(memsets, GS_MOST, launches))
        gs_facts_count(&finding->facts, search->arena, "memsets",
                       (memsets + iterations / 2) / iterations);
    if (work > candidate->affected)
        gs_facts_flag(&finding->facts, "ahead");
    gs_facts_time(&finding->facts, search->arena, "work", work / iterations);
    gs_facts_time(&finding->facts, search->arena, "work_each", work / gs_max(1, launches));
    gs_facts_time(&finding->facts, search->arena, "issue_each",
                  candidate->affected / gs_max(1, launches));
}
