/* Turns a slice's calls into steps and their operations into tasks. */
#include "replay/dag.h"

#include "model/holes.h"
#include "model/order.h"
#include "replay/awaits.h"
#include "replay/latency.h"
#include "replay/links.h"
#include "replay/sharing.h"

#include <stdlib.h>

enum {
    USUAL_QUEUE_DEPTH = 1021,
    FARTHEST_LOOK = 64,
    LAUNCHES_FOR_EACH_LOST = 20
};

static uint32_t add_task(gs_dag *dag, uint32_t op, uint32_t stream, uint32_t follows)
{
    GS_PUSH(dag->tasks, (gs_task){.op = op,
                                  .step = (uint32_t)dag->steps.count - 1,
                                  .stream = stream,
                                  .follows = follows,
                                  .release = GS_NONE,
                                  .engine = GS_ENGINE_NONE});
    dag->steps.at[dag->steps.count - 1].tasks++;
    return (uint32_t)dag->tasks.count - 1;
}

static void add_operations(gs_dag *dag, gs_dag_index *index, const gs_call *call)
{
    const gs_op *ops = dag->model->trace->ops.at;
    uint32_t before = GS_NONE;
    for (uint32_t op = call->op; op != GS_NONE; op = ops[op].next) {
        /* A graph's edges are not recorded: a node follows the one that ended before it. */
        bool ordered = before != GS_NONE && ops[dag->tasks.at[before].op].end <= ops[op].start;
        before = add_task(dag, op, ops[op].stream, ordered ? before : GS_NONE);
        dag->tasks.at[before].channel = ops[op].channel;
        dag->tasks.at[before].node = op != call->op;
        gs_map_set(&index->task_of_op, op, before);
    }
}

/* An event of a thread outside the loop that had already passed would only tie the loop to that
 * thread's pace. */
static bool is_spent_elsewhere(const gs_dag *dag, const gs_step *waiter, uint32_t record)
{
    const gs_step *recorder = &dag->steps.at[dag->tasks.at[record].step];
    if (recorder->thread == waiter->thread || recorder->measured)
        return false;
    const gs_task *work = gs_step_task_before(dag, recorder);
    return !work || gs_task_op(dag, work)->end < gs_step_call(dag, waiter)->start;
}

static void add_event(gs_dag *dag, gs_dag_index *index, gs_step *step)
{
    const gs_detail *detail = gs_call_detail(dag->model->trace, gs_step_call(dag, step));
    gs_api_class class = gs_step_api(dag, step)->class;
    bool placed = detail && detail->stream != GS_NONE;
    if (class == GS_API_EVENT_RECORD && placed) {
        gs_map_set(&index->task_of_record, step->call,
                   add_task(dag, GS_NONE, detail->stream, GS_NONE));
    } else if (gs_step_waits_for_unknown(dag, step)) {
        dag->doubtful = true;
    } else if (class == GS_API_STREAM_WAIT && placed) {
        uint32_t record = gs_map_get(&index->task_of_record, detail->record);
        if (record != GS_NONE && is_spent_elsewhere(dag, step, record))
            record = GS_NONE;
        add_task(dag, GS_NONE, detail->stream, record);
        gs_step_need_task(dag, step, record);
    }
}

/* A spin is one wait, so only the poll that ends it becomes a step. */
static uint32_t start_of_spin(const gs_model *model, uint32_t call)
{
    while (model->previous[call] != GS_NONE &&
           model->waits[model->previous[call]].kind == GS_WAIT_SPIN)
        call = model->previous[call];
    return call;
}

static void set_host_time(gs_dag *dag, const gs_dag_index *index, gs_step *step)
{
    const gs_model *model = dag->model;
    const gs_call *calls = model->trace->calls.at;
    uint32_t first = start_of_spin(model, step->call);
    uint32_t giver = model->handover[first];
    int64_t since = model->previous[first] == GS_NONE ? 0 : gs_model_gap(model, first).start;
    /* The thread may still be in a call from before the slice, which is no host code. */
    if (step->previous == GS_NONE)
        step->not_before = gs_max(0, since - dag->slice.span.start);
    /* A thread outside the loop keeps its recorded pace, and must not tie the loop to it. */
    if (giver != GS_NONE && gs_map_get(&index->step_of_call, giver) != GS_NONE &&
        (index->measured[calls[giver].thread] || !step->measured)) {
        step->needs = gs_map_get(&index->step_of_call, giver);
        step->handed_over = true;
        since = calls[giver].end;
    }
    step->host = gs_max(0, calls[first].start - gs_max(since, dag->slice.span.start));
}

static void add_steps(gs_dag *dag, gs_dag_index *index)
{
    const gs_model *model = dag->model;
    const gs_slice *slice = &dag->slice;
    const gs_iteration *iterations =
        slice->loop ? &slice->loop->iterations.at[slice->first_iteration] : NULL;
    uint32_t *last_step = gs_alloc_indexes(model->trace->threads.count);
    uint32_t iteration = 0;
    for (uint32_t i = slice->first_call; i < slice->end_call; i++) {
        const gs_call *call = &model->trace->calls.at[i];
        if (iterations && iteration + 1 < slice->iterations &&
            i >= iterations[iteration + 1].first_call)
            iteration++;
        if (model->waits[i].kind == GS_WAIT_SPIN)
            continue;
        uint32_t at = (uint32_t)dag->steps.count;
        GS_PUSH(dag->steps, (gs_step){.call = i,
                                      .thread = call->thread,
                                      .iteration = iteration,
                                      .previous = last_step[call->thread],
                                      .next = GS_NONE,
                                      .needs = GS_NONE,
                                      .first_task = (uint32_t)dag->tasks.count,
                                      .measured = index->measured[call->thread]});
        gs_step *step = &dag->steps.at[at];
        if (step->previous != GS_NONE)
            dag->steps.at[step->previous].next = at;
        last_step[call->thread] = at;
        gs_map_set(&index->step_of_call, i, at);
        set_host_time(dag, index, step);
        if (iterations && slice->loop->paced && i == iterations[iteration].first_call) {
            step->not_before = call->start - slice->span.start;
            step->host = 0;
        }
        add_operations(dag, index, call);
        if (call->op == GS_NONE) /* in a damaged trace, any call can have operations */
            add_event(dag, index, step);
    }
    free(last_step);
}

static void hold_lane(gs_dag *dag, uint32_t stream, int64_t until, bool loops_own)
{
    gs_lane *lane = &dag->lanes.at[stream];
    lane->backlog = gs_max(lane->backlog, until - dag->slice.span.start);
    if (dag->slice.loop && loops_own && until < dag->slice.span.end)
        dag->origin = gs_max(dag->origin, until - dag->slice.span.start);
}

/* A trace may open with work whose launches came before it began. */
static void add_inherited_work(gs_dag *dag)
{
    gs_map lanes = {0};
    GS_EACH(task, dag->tasks) {
        size_t known = lanes.count;
        if (task->op != GS_NONE && gs_map_number(&lanes, task->stream) == known &&
            dag->model->blocker[task->op] == GS_NONE && dag->steps.at[task->step].iteration == 0)
            hold_lane(dag, task->stream, gs_model_queued_until(dag->model, task->op),
                      dag->steps.at[task->step].measured);
    }
    gs_map_free(&lanes);
}

static void add_backlog(gs_dag *dag, const gs_dag_index *index)
{
    const gs_model *model = dag->model;
    const gs_trace *trace = model->trace;
    uint32_t first = dag->slice.first_call;
    uint32_t unfinished = model->waits[first].pending;
    for (uint32_t call = first; call-- > 0 && unfinished > 0;) {
        for (uint32_t i = trace->calls.at[call].op; i != GS_NONE; i = trace->ops.at[i].next) {
            const gs_op *op = &trace->ops.at[i];
            if (op->end <= trace->calls.at[first].start)
                continue;
            unfinished -= unfinished > 0;
            hold_lane(dag, op->stream, op->end, index->measured[trace->calls.at[call].thread]);
        }
    }
}

static void measure_traced_time(gs_dag *dag)
{
    const gs_slice *slice = &dag->slice;
    bool paced = slice->loop && slice->loop->paced;
    gs_span *spans = gs_alloc(slice->iterations, sizeof *spans);
    GS_EACH(step, dag->steps) {
        if (!step->measured)
            continue;
        const gs_call *call = gs_step_call(dag, step);
        gs_span *span = &spans[paced ? step->iteration : 0];
        if (span->end == 0)
            span->start = paced ? call->start : slice->span.start + dag->origin;
        span->end = gs_max(span->end, call->end);
        for (uint32_t op = call->op; op != GS_NONE; op = dag->model->trace->ops.at[op].next)
            span->end = gs_max(span->end, dag->model->trace->ops.at[op].end);
    }
    dag->rest = slice->loop ? 0 : gs_max(0, slice->span.end - spans[0].end);
    dag->traced = dag->rest;
    for (size_t i = 0; i < slice->iterations; i++)
        dag->traced += spans[i].end - spans[i].start;
    free(spans);
}

static uint32_t learn_queue_depth(const gs_dag *dag)
{
    uint32_t depth = 0;
    GS_EACH(step, dag->steps)
        if (dag->model->waits[step->call].kind == GS_WAIT_QUEUE_FULL)
            depth = (uint32_t)gs_max(depth, dag->model->waits[step->call].pending);
    return depth > 1 ? depth : USUAL_QUEUE_DEPTH;
}

static bool most_work_has_launches(const gs_dag *dag)
{
    const gs_trace *trace = dag->model->trace;
    int64_t orphans = 0;
    int64_t launched = 0;
    for (uint32_t i = gs_trace_find_op(trace, dag->slice.span.start + dag->origin);
         i < trace->ops.count && trace->ops.at[i].start < dag->slice.span.end; i++)
        orphans +=
            trace->ops.at[i].call == GS_NONE && !gs_op_is_migration(trace, &trace->ops.at[i]);
    GS_EACH(task, dag->tasks)
        launched += task->op != GS_NONE;
    size_t unmatched = gs_unmatched_between(dag->model, dag->slice.first_call, dag->slice.end_call);
    return launched > 0 && launched >= orphans &&
           launched > LAUNCHES_FOR_EACH_LOST * (int64_t)unmatched;
}

bool gs_dag_build(gs_dag *dag, const gs_model *model, gs_slice slice)
{
    *dag = (gs_dag){.model = model, .slice = slice};
    if (slice.end_call <= slice.first_call)
        return false;
    GS_EACH(stream, model->trace->streams)
        GS_PUSH(dag->lanes, (gs_lane){*stream, GS_NONE, 0});
    gs_dag_index index = {.measured = gs_slice_measured_threads(&slice, model)};
    add_steps(dag, &index);
    add_backlog(dag, &index);
    add_inherited_work(dag);
    measure_traced_time(dag);
    dag->queue_depth = learn_queue_depth(dag);

    gs_dag_infer_links(dag);
    gs_dag_share_engines(dag);
    gs_dag_set_awaits(dag, &index);
    gs_dag_learn_latencies(dag, &index);
    gs_map_free(&index.step_of_call);
    gs_map_free(&index.task_of_op);
    gs_map_free(&index.task_of_record);
    free(index.measured);
    return dag->traced > 0 && most_work_has_launches(dag);
}

void gs_dag_copy(gs_dag *copy, const gs_dag *dag)
{
    *copy = *dag;
    copy->steps.at = gs_clone(dag->steps.at, dag->steps.count, sizeof(gs_step));
    copy->tasks.at = gs_clone(dag->tasks.at, dag->tasks.count, sizeof(gs_task));
    copy->lanes.at = gs_clone(dag->lanes.at, dag->lanes.count, sizeof(gs_lane));
    copy->steps.capacity = dag->steps.count;
    copy->tasks.capacity = dag->tasks.count;
    copy->lanes.capacity = dag->lanes.count;
}

void gs_dag_free(gs_dag *dag)
{
    free(dag->steps.at);
    free(dag->tasks.at);
    free(dag->lanes.at);
    *dag = (gs_dag){0};
}

static const gs_task *task_beside(const gs_dag *dag, const gs_step *step, bool after)
{
    for (int looked = 0; looked < FARTHEST_LOOK; looked++) {
        uint32_t index = after ? step->next : step->previous;
        if (index == GS_NONE)
            break;
        step = &dag->steps.at[index];
        if (gs_step_task(dag, step))
            return gs_step_task(dag, step);
    }
    return NULL;
}

const gs_task *gs_step_task_before(const gs_dag *dag, const gs_step *step)
{
    return task_beside(dag, step, false);
}

const gs_task *gs_step_task_after(const gs_dag *dag, const gs_step *step)
{
    return task_beside(dag, step, true);
}
