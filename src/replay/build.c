#include "replay/build.h"

#include "model/thresholds.h"
#include "replay/awaits.h"
#include "replay/latency.h"
#include "replay/links.h"
#include "replay/sharing.h"
#include "replay/variation.h"

#include <stdlib.h>

enum {
    USUAL_QUEUE_DEPTH = 1021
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
    while (gs_threads_previous(&model->threads, call) != GS_NONE &&
           model->order.waits[gs_threads_previous(&model->threads, call)].kind == GS_WAIT_SPIN)
        call = gs_threads_previous(&model->threads, call);
    return call;
}

static void set_host_time(gs_dag *dag, const gs_dag_index *index, gs_step *step)
{
    const gs_model *model = dag->model;
    const gs_call *calls = model->trace->calls.at;
    uint32_t first = start_of_spin(model, step->call);
    uint32_t giver = gs_threads_giver(&model->threads, first);
    int64_t since = gs_threads_previous(&model->threads, first) == GS_NONE
                        ? 0
                        : gs_model_gap(model, first).start;
    /* A thread that starts while others are at work was not busy until then. */
    if (gs_threads_previous(&model->threads, first) == GS_NONE && first > dag->slice.first_call)
        since = calls[first].start;
    /* The thread may still be in a call from before the slice, which is no host code. */
    if (step->previous == GS_NONE)
        step->not_before = gs_max(0, since - dag->slice.span.start);
    /* A thread outside the loop keeps its recorded pace, and must not tie the loop to it. */
    if (giver != GS_NONE && gs_map_get(&index->step_of_call, giver) != GS_NONE &&
        (index->measured[calls[giver].thread] || !step->measured)) {
        step->needs = gs_map_get(&index->step_of_call, giver);
        step->handed_over = true;
        if (gs_threads_previous(&model->threads, first) == GS_NONE)
            step->not_before = 0;
        since = calls[giver].end;
    }
    step->host = gs_max(0, calls[first].start - gs_max(since, dag->slice.span.start));
}

/* Follows which of the slice's iterations each thread is in. */
typedef struct {
    const gs_slice *slice;
    uint32_t begun;
    uint32_t *of_thread; /* GS_NONE outside them */
} iteration_tracker;

/* Returns whether the call begins an iteration of a paced loop. Workers that are paced are also in
 * iterations that the slice has only a part of, which are not measured. */
static bool track_iteration(iteration_tracker *t, gs_step *step, const gs_model *model)
{
    const gs_loop *loop = t->slice->loop;
    if (!loop)
        return false;
    bool paced = gs_loop_is_paced(loop) && gs_indexes_have(&loop->workers, step->thread);
    bool after_pause = paced && gs_loops_pause_before(&model->loops, step->call);
    const gs_iteration *iterations = &loop->iterations.at[t->slice->first_iteration];
    if (after_pause)
        t->of_thread[step->thread] = GS_NONE;
    for (; t->begun < t->slice->iterations && step->call >= iterations[t->begun].first_call;
         t->begun++)
        t->of_thread[gs_iteration_thread(model->trace, &iterations[t->begun])] = t->begun;
    uint32_t own = t->of_thread[step->thread];
    step->iteration = own != GS_NONE ? own : (uint32_t)gs_max(t->begun, 1) - 1;
    step->measured &= own != GS_NONE || !paced;
    return after_pause;
}

static void add_steps(gs_dag *dag, gs_dag_index *index)
{
    const gs_model *model = dag->model;
    const gs_slice *slice = &dag->slice;
    uint32_t *last_step = gs_alloc_indexes(model->trace->threads.count);
    iteration_tracker tracker = {slice, 0, gs_alloc_indexes(model->trace->threads.count)};
    for (uint32_t i = slice->first_call; i < slice->end_call; i++) {
        const gs_call *call = &model->trace->calls.at[i];
        if (model->order.waits[i].kind == GS_WAIT_SPIN)
            continue;
        uint32_t at = (uint32_t)dag->steps.count;
        GS_PUSH(dag->steps, (gs_step){.call = i,
                                      .thread = call->thread,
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
        if (track_iteration(&tracker, step, model)) {
            step->not_before = call->start - slice->span.start;
            step->host = 0;
            if (slice->loop->serves) {
                step->needs = GS_NONE;
                step->handed_over = false;
            }
        }
        add_operations(dag, index, call);
        if (call->op == GS_NONE) /* in a damaged trace, any call can have operations */
            add_event(dag, index, step);
    }
    free(tracker.of_thread);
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
            dag->model->order.blocker[task->op] == GS_NONE &&
            dag->steps.at[task->step].iteration == 0)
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
    uint32_t unfinished = model->order.waits[first].pending;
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
    bool paced = gs_loop_is_paced(slice->loop);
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
        if (dag->model->order.waits[step->call].kind == GS_WAIT_QUEUE_FULL)
            depth = (uint32_t)gs_max(depth, dag->model->order.waits[step->call].pending);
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
    size_t unmatched =
        gs_unmatched_between(&dag->model->holes, dag->slice.first_call, dag->slice.end_call);
    return launched > 0 && launched >= orphans &&
           !gs_reaches((int64_t)unmatched, GS_SLIGHT, launched);
}

bool gs_dag_build(gs_dag *dag, const gs_model *model, gs_slice slice)
{
    *dag = (gs_dag){.model = model, .slice = slice, .scenario = GS_LIKELIEST};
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

    gs_dag_find_variation(dag);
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
