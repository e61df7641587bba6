#include "replay/critical_path.h"

#include "trace/collective.h"

#include <assert.h>
#include <stdlib.h>

const char *gs_path_kind_name(gs_path_kind kind)
{
    static const char *const names[GS_PATH_KINDS] = {
        "compute",       "transfer",       "communication", "host-code",
        "cuda-call",     "launch-latency", "first-use",     "semaphore",
        "host-function", "other-context",  "other-process", "unexplained"};
    return names[kind];
}

gs_path_kind gs_path_kind_of_shape(const gs_shape_row *shape)
{
    if (shape->direction == GS_HOST_TO_DEVICE || shape->direction == GS_DEVICE_TO_HOST)
        return GS_PATH_TRANSFER;
    return shape->direction == GS_PEER_TO_PEER || gs_shape_is_collective(shape)
               ? GS_PATH_COMMUNICATION
               : GS_PATH_COMPUTE;
}

/* Goes back in time from the last event, along each event's binding. */
typedef struct {
    const gs_replay *replay;
    const gs_dag *dag;
    gs_path *path;
    uint8_t *shape_kinds; /* for each shape, its kind plus one, once it is known */
    int64_t start, now;
} walker;

static void go_back(walker *w, int64_t to, gs_path_kind kind, uint32_t step, uint32_t task)
{
    to = gs_max(to, w->start);
    if (to >= w->now)
        return;
    GS_PUSH(w->path->segments, (gs_path_segment){{to, w->now}, kind, step, task});
    w->path->times.of[kind] += w->now - to;
    w->now = to;
}

/* `otherwise` is the time where nothing in the DAG bound it. */
static int64_t time_of(const walker *w, gs_binding binding, int64_t otherwise)
{
    switch (binding.event) {
    case GS_AFTER_STEP_START:
        return w->replay->steps[binding.index].start;
    case GS_AFTER_STEP_END:
        return w->replay->steps[binding.index].end;
    case GS_AFTER_TASK_START:
        return w->replay->tasks[binding.index].start;
    case GS_AFTER_TASK_END:
        return w->replay->tasks[binding.index].end;
    default:
        return otherwise;
    }
}

/* Of a stretch that was `recorded`, what went to loading and compiling is set apart. */
static void go_back_on_host(walker *w, int64_t to, gs_path_kind kind, uint32_t step,
                            gs_span recorded)
{
    const gs_spans *first_use = &w->dag->model->first_use[w->dag->steps.at[step].thread];
    go_back(w, gs_max(to, w->now - gs_spans_overlap(first_use, recorded)), GS_PATH_FIRST_USE, step,
            GS_NONE);
    go_back(w, to, kind, step, GS_NONE);
}

static void go_back_in_call(walker *w, int64_t to, uint32_t step)
{
    const gs_call *call = gs_step_call(w->dag, &w->dag->steps.at[step]);
    go_back_on_host(w, to, GS_PATH_CALL, step, (gs_span){call->start, call->end});
}

static gs_binding before_step(walker *w, uint32_t index)
{
    const gs_step *step = &w->dag->steps.at[index];
    int64_t start = w->replay->steps[index].start - step->hold;
    int64_t recorded = gs_step_call(w->dag, step)->start;
    gs_binding binding = w->replay->step_starts[index];
    go_back(w, start, gs_path_kind_of_hold(step->held_by), index, GS_NONE);
    int64_t since = time_of(w, binding, start - step->host - step->added);
    int64_t left = gs_max(w->dag->slice.span.start, gs_model_gap(w->dag->model, step->call).start);
    go_back_on_host(w, since, GS_PATH_HOST_CODE, index,
                    (gs_span){gs_min(left, recorded - step->host), recorded});
    return binding;
}

static gs_binding within_step(walker *w, uint32_t index)
{
    gs_binding binding = w->replay->step_ends[index];
    go_back_in_call(
        w, time_of(w, binding, w->replay->steps[index].end - w->dag->steps.at[index].after), index);
    return binding;
}

static gs_binding before_task(walker *w, uint32_t index)
{
    const gs_task *task = &w->dag->tasks.at[index];
    gs_binding binding = w->replay->task_starts[index];
    int64_t start = w->replay->tasks[index].start;
    int64_t since = time_of(w, binding, start - task->hold - task->gap);
    go_back(w, gs_max(since, start - task->hold), gs_path_kind_of_hold(task->held_by), task->step,
            index);
    /* A call that waits for its own copy prepares it first. */
    if (binding.event == GS_AFTER_STEP_START && binding.index == task->step)
        go_back_in_call(w, since, task->step);
    else
        go_back(w, since, GS_PATH_LAUNCH_LATENCY, task->step, index);
    return binding;
}

static gs_binding within_task(walker *w, uint32_t index)
{
    const gs_task *task = &w->dag->tasks.at[index];
    gs_span span = w->replay->tasks[index];
    if (task->op != GS_NONE) {
        uint8_t *kind = &w->shape_kinds[gs_task_op(w->dag, task)->shape];
        if (!*kind)
            *kind = (uint8_t)(gs_path_kind_of_shape(gs_task_shape(w->dag, task)) + 1);
        go_back(w, gs_max(span.start, span.end - task->unseen),
                gs_path_kind_of_hold(task->unseen_by), task->step, index);
        go_back(w, span.start, (gs_path_kind)(*kind - 1), task->step, index);
    }
    return (gs_binding){GS_AFTER_TASK_START, index};
}

static void walk(walker *w, const gs_measured *measured)
{
    static gs_binding (*const explain[])(walker *, uint32_t) = {[GS_AFTER_STEP_START] = before_step,
                                                                [GS_AFTER_STEP_END] = within_step,
                                                                [GS_AFTER_TASK_START] = before_task,
                                                                [GS_AFTER_TASK_END] = within_task};
    w->start = measured->span.start;
    w->now = measured->span.end;
    for (gs_binding at = measured->last; at.event != GS_AFTER_NOTHING && w->now > w->start;)
        at = explain[at.event](w, at.index);
    /* The rest was a wait for work from before the slice. */
    go_back(w, w->start, GS_PATH_COMPUTE, GS_NONE, GS_NONE);
}

gs_path gs_path_find(const gs_replay *replay, const gs_dag *dag)
{
    gs_path path = {0};
    walker w = {replay, dag, &path, gs_alloc(dag->model->trace->shapes.count, 1), 0, 0};
    gs_measured *measured = gs_replay_measure(replay, dag);
    w.start = measured->span.end;
    w.now = w.start + dag->rest;
    go_back(&w, w.start, GS_PATH_HOST_CODE, GS_NONE, GS_NONE);
    for (size_t i = dag->slice.iterations; i-- > 0;)
        walk(&w, &measured[i]);
    free(measured);
    free(w.shape_kinds);

    int64_t total = 0;
    for (gs_path_kind kind = 0; kind < GS_PATH_KINDS; kind++)
        total += path.times.of[kind];
    assert(gs_max(total, 1) == replay->time);
    return path;
}

uint64_t gs_path_place(const gs_path_segment *segment, const gs_dag *dag)
{
    uint64_t place =
        segment->step == GS_NONE ? 0 : gs_step_place_key(dag, &dag->steps.at[segment->step]) + 1;
    return place * GS_PATH_KINDS + segment->kind;
}
