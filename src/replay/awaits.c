#include "replay/awaits.h"

#include "model/thresholds.h"

#include <stdlib.h>

typedef struct {
    gs_dag *dag;
    const gs_model *model;
    const gs_dag_index *index;
    uint32_t *last_task; /* for each thread */
    int64_t wake;        /* from the end of a sync's work to its return */
    int64_t idle_sync;   /* a sync with nothing to wait for */
    int64_t unseen;      /* a sync that outlasts all known work by more waited for something else */
    bool device_launch;
} splitter;

void gs_step_need_task(const gs_dag *dag, gs_step *step, uint32_t task)
{
    if (task == GS_NONE || step->needs != GS_NONE)
        return;
    uint32_t issuer = dag->tasks.at[task].step;
    if (dag->steps.at[issuer].thread != step->thread)
        step->needs = issuer;
}

static int64_t time_past(const splitter *s, const gs_step *step, uint32_t op)
{
    return gs_step_call(s->dag, step)->end - s->model->trace->ops.at[op].end;
}

static void learn_sync_costs(splitter *s)
{
    gs_values wakes = {0};
    gs_values idle = {0};
    GS_EACH(step, s->dag->steps) {
        const gs_wait *wait = &s->model->order.waits[step->call];
        const gs_call *call = gs_step_call(s->dag, step);
        if (wait->kind == GS_WAIT_SYNC && wait->op != GS_NONE)
            GS_PUSH(wakes, time_past(s, step, wait->op));
        else if (gs_api_is_sync(gs_step_api(s->dag, step)))
            GS_PUSH(idle, call->end - call->start);
    }
    int64_t sync = s->model->costs.sync_call + s->model->costs.tracer_sync;
    s->wake = gs_min(gs_values_quantile(&wakes, 0.5, sync), s->unseen);
    s->idle_sync = gs_min(gs_values_quantile(&idle, 0.25, sync), 2 * sync);
    free(wakes.at);
    free(idle.at);
}

static void await_lane_of(splitter *s, gs_step *step, gs_await await, uint32_t stream)
{
    if (stream == GS_NONE)
        return;
    step->await = await;
    step->target = await == GS_AWAIT_DEVICE ? s->dag->lanes.at[stream].stream.device : stream;
}

/* The stream of the work that it waited for, or else the one that its thread last used, unless
 * that work outlasted it. */
static uint32_t likely_stream(const splitter *s, const gs_step *step)
{
    uint32_t op = s->model->order.waits[step->call].op;
    uint32_t task = s->last_task[step->thread];
    if (op != GS_NONE)
        return s->model->trace->ops.at[op].stream;
    if (task == GS_NONE || gs_task_op(s->dag, &s->dag->tasks.at[task])->end >
                               gs_step_call(s->dag, step)->end + s->model->order.tolerance)
        return GS_NONE;
    return s->dag->tasks.at[task].stream;
}

static void choose_sync_target(splitter *s, gs_step *step)
{
    const gs_detail *detail = gs_call_detail(s->model->trace, gs_step_call(s->dag, step));
    gs_api_class class = gs_step_api(s->dag, step)->class;
    uint32_t stream = detail && detail->stream != GS_NONE ? detail->stream : likely_stream(s, step);
    bool has_record = detail && detail->record != GS_NONE;
    if (class == GS_API_DEVICE_SYNC) {
        await_lane_of(s, step, GS_AWAIT_DEVICE, stream);
    } else if (has_record || class == GS_API_EVENT_SYNC) {
        step->target = has_record ? gs_map_get(&s->index->task_of_record, detail->record) : GS_NONE;
        if (step->target == GS_NONE)
            step->target = gs_map_get(&s->index->task_of_op, s->model->order.waits[step->call].op);
        step->await = step->target == GS_NONE ? GS_AWAIT_NOTHING : GS_AWAIT_TASK;
        gs_step_need_task(s->dag, step, step->target);
    } else {
        await_lane_of(s, step, GS_AWAIT_STREAM, stream);
    }
}

/* A poll sees the end of the work only at its next turn, which may come after a sleep. */
static void split_poll(splitter *s, gs_step *step)
{
    uint32_t task = s->last_task[step->thread];
    uint32_t op = s->model->order.waits[step->call].op;
    if (op == GS_NONE && task != GS_NONE)
        op = s->dag->tasks.at[task].op;
    const gs_call *before =
        &s->model->trace->calls.at[gs_threads_previous(&s->model->threads, step->call)];
    int64_t turn = gs_step_call(s->dag, step)->end - before->start;
    step->entry = gs_min(step->entry, s->idle_sync);
    step->after = op == GS_NONE ? turn / 2 : gs_clamp(time_past(s, step, op), 0, turn);
}

/* What a sync waited for beyond the recorded work; none where that is GPU work all the same. */
static gs_hold_kind cause_of_rest(const splitter *s, const gs_step *step, gs_span rest)
{
    const gs_model *model = s->model;
    gs_hold_kind kind = gs_hold_queued(model, step->call, GS_NONE).kind;
    for (size_t device = 0; kind == GS_HOLD_UNEXPLAINED && device < model->trace->devices.count;
         device++) {
        int64_t length = rest.end - rest.start;
        if (s->device_launch ||
            gs_exceeds(gs_spans_overlap(&model->busy[device], rest), GS_MOST, length))
            kind = GS_HOLD_NONE;
        else if (model->foreign &&
                 gs_exceeds(gs_spans_overlap(&model->foreign[device], rest), GS_MOST, length))
            kind = GS_HOLD_OTHER_PROCESS;
    }
    return kind;
}

/* A sync that had no recorded work to wait for. Its wait would only move if it were removed. */
static void split_idle_sync(const splitter *s, gs_step *step)
{
    const gs_call *call = gs_step_call(s->dag, step);
    gs_span span = {call->start, call->end};
    int64_t known = gs_spans_overlap(&s->model->tracer[step->thread], span) +
                    gs_spans_overlap(&s->model->first_use[step->thread], span);
    if (step->entry - known > s->unseen) {
        step->hold = step->entry - known - s->idle_sync;
        step->held_by = cause_of_rest(s, step, span);
        step->entry -= step->hold;
    }
    step->after = gs_min(s->wake, step->entry + s->idle_sync);
}

static void split_sync(splitter *s, gs_step *step)
{
    const gs_wait *wait = &s->model->order.waits[step->call];
    choose_sync_target(s, step);
    if (gs_step_api(s->dag, step)->class == GS_API_POLL) {
        split_poll(s, step);
        return;
    }
    if (wait->op == GS_NONE) {
        split_idle_sync(s, step);
        return;
    }
    step->entry = gs_min(step->entry - wait->ns, s->idle_sync);
    step->after = time_past(s, step, wait->op);
    /* Removing the sync would not remove that work, so it counts as the last operation's. */
    uint32_t task = gs_map_get(&s->index->task_of_op, wait->op);
    if (step->after > s->unseen && task != GS_NONE) {
        gs_task *last = &s->dag->tasks.at[task];
        int64_t end = gs_step_call(s->dag, step)->end;
        last->unseen += step->after - s->wake;
        last->unseen_by = (uint8_t)cause_of_rest(s, step, (gs_span){end - step->after, end});
        last->work += step->after - s->wake;
        step->after = s->wake;
    }
}

static bool waited_for_own_work(const splitter *s, const gs_step *step)
{
    const gs_call *call = gs_step_call(s->dag, step);
    gs_wait_kind kind = s->model->order.waits[step->call].kind;
    if (kind != GS_WAIT_HIDDEN || call->op == GS_NONE)
        return kind == GS_WAIT_OWN;
    const gs_op *op = &s->model->trace->ops.at[call->op];
    return gs_exceeds(call->end - op->start, GS_MOST, op->end - op->start) &&
           gs_op_shape(s->model->trace, op)->kind != GS_OP_KERNEL;
}

/* A call that found the GPU idle each time may still wait once a fix lets work queue up. Assuming
 * so for those that are known to keeps a prediction from counting on their good behaviour. */
static bool would_wait(const splitter *s, const gs_step *step)
{
    const gs_api *api = gs_step_api(s->dag, step);
    const gs_detail *detail = gs_call_detail(s->model->trace, gs_step_call(s->dag, step));
    if (api->async || s->model->order.waits[step->call].pending > 0)
        return false;
    const gs_task *task = gs_step_task(s->dag, step);
    if (task)
        return gs_task_shape(s->dag, task)->direction == GS_HOST_TO_DEVICE;
    return api->class == GS_API_FREE && (!detail || detail->bytes > 0);
}

static void split_step(splitter *s, gs_step *step)
{
    const gs_call *call = gs_step_call(s->dag, step);
    const gs_wait *wait = &s->model->order.waits[step->call];
    const gs_task *own = gs_step_task(s->dag, step);
    step->entry = call->end - call->start;
    if (gs_api_is_sync(gs_step_api(s->dag, step)) || wait->kind == GS_WAIT_SYNC) {
        split_sync(s, step);
    } else if (waited_for_own_work(s, step)) {
        step->await = GS_AWAIT_OWN;
        step->entry = 0;
        step->after = time_past(s, step, own[step->tasks - 1].op);
    } else if (wait->kind == GS_WAIT_HIDDEN || would_wait(s, step)) {
        step->entry -= wait->ns;
        step->after = step->entry;
        if (own && gs_task_shape(s->dag, own)->kind != GS_OP_KERNEL)
            await_lane_of(s, step, GS_AWAIT_STREAM, own->stream);
        else
            await_lane_of(s, step, GS_AWAIT_DEVICE, likely_stream(s, step));
    } else {
        step->entry -= wait->ns;
    }
    if (own)
        s->last_task[step->thread] = step->first_task;
}

void gs_dag_set_awaits(gs_dag *dag, const gs_dag_index *index)
{
    const gs_trace *trace = dag->model->trace;
    bool device_launch = gs_trace_meta_number(trace, "device_launch", 0) == 1;
    splitter s = {.dag = dag,
                  .model = dag->model,
                  .index = index,
                  .last_task = gs_alloc_indexes(trace->threads.count),
                  .unseen = device_launch ? GS_NEAR_RETURN : GS_LONGEST_WAKE,
                  .device_launch = device_launch};
    learn_sync_costs(&s);
    GS_EACH(step, dag->steps)
        split_step(&s, step);
    free(s.last_task);
}
