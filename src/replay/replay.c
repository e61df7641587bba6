/* The host of a replay: each thread is a chain of time outside CUDA, then a call. */
#include "replay/replay.h"

#include "replay/gpu.h"

#include <stdlib.h>

static uint32_t node_of(const gs_machine *machine, uint32_t step)
{
    return (uint32_t)machine->dag->tasks.count + step;
}

/* Starts the step once both its thread and the other thread's step that it needs allow it. */
static void offer_step(gs_machine *machine, uint32_t index)
{
    const gs_step *step = &machine->dag->steps.at[index];
    const gs_span *times = machine->replay->steps;
    if (step->previous != GS_NONE && !machine->nodes[node_of(machine, step->previous)].done)
        return;
    int64_t free_at = step->previous == GS_NONE ? step->not_before : times[step->previous].end;
    free_at += step->added;
    int64_t start = free_at + step->host;
    uint32_t after = step->previous;
    if (step->needs != GS_NONE) {
        gs_node *needed = &machine->nodes[node_of(machine, step->needs)];
        if (!needed->done) {
            GS_PUSH(machine->edges, (gs_edge){index, needed->dependents});
            needed->dependents = (uint32_t)machine->edges.count - 1;
            return;
        }
        int64_t given = times[step->needs].end;
        int64_t own = step->handed_over ? free_at : start;
        start = gs_max(own, step->handed_over ? given + step->host : given);
        after = start > own ? step->needs : after;
    }
    if (after != GS_NONE && start > step->not_before)
        machine->replay->step_starts[index] = (gs_binding){GS_AFTER_STEP_END, after};
    machine->replay->step_ends[index] = (gs_binding){GS_AFTER_STEP_START, index};
    start = gs_max(start, step->not_before) + step->hold;
    machine->replay->steps[index].start = start;
    gs_machine_post(machine, start, GS_EVENT_STEP, index);
}

static void finish_step(gs_machine *machine, uint32_t index, int64_t end)
{
    gs_node *node = &machine->nodes[node_of(machine, index)];
    machine->replay->steps[index].end = end;
    node->done = true;
    if (machine->dag->steps.at[index].next != GS_NONE)
        offer_step(machine, machine->dag->steps.at[index].next);
    for (uint32_t edge = node->dependents; edge != GS_NONE; edge = machine->edges.at[edge].next)
        offer_step(machine, machine->edges.at[edge].node);
}

static void issue_tasks(gs_machine *machine, const gs_step *step, int64_t now, int64_t issued)
{
    gs_binding launch = {step->await == GS_AWAIT_OWN ? GS_AFTER_STEP_START : GS_AFTER_STEP_END,
                         (uint32_t)(step - machine->dag->steps.at)};
    for (uint32_t task = step->first_task; task < step->first_task + step->tasks; task++) {
        machine->replay->task_starts[task] = launch;
        gs_gpu_submit(machine, task, now, issued + machine->dag->tasks.at[task].latency);
    }
}

static void resume(gs_machine *machine, uint32_t index)
{
    const gs_step *step = &machine->dag->steps.at[index];
    const gs_node *node = &machine->nodes[node_of(machine, index)];
    int64_t end = gs_max(node->earliest + step->entry, node->cleared + step->after);
    if (end > node->earliest + step->entry)
        machine->replay->step_ends[index] = node->cleared_by;
    if (step->await != GS_AWAIT_OWN)
        issue_tasks(machine, step, gs_max(node->earliest, node->cleared), end);
    finish_step(machine, index, end);
}

static void release_tasks(gs_machine *machine, uint32_t step, int64_t now)
{
    const gs_node *node = &machine->nodes[node_of(machine, step)];
    for (uint32_t edge = node->behind; edge != GS_NONE; edge = machine->edges.at[edge].next) {
        uint32_t task = machine->edges.at[edge].node;
        machine->nodes[task].earliest = now + machine->dag->tasks.at[task].latency;
        machine->replay->task_starts[task] = (gs_binding){GS_AFTER_STEP_START, step};
        gs_node_unblock(machine, task);
    }
}

static void run_step(gs_machine *machine, uint32_t index, int64_t now)
{
    const gs_dag *dag = machine->dag;
    const gs_step *step = &dag->steps.at[index];
    const gs_task *first = gs_step_task(dag, step);
    uint32_t node = node_of(machine, index);
    if (!machine->nodes[node].started)
        release_tasks(machine, index, now);
    machine->nodes[node].started = true;
    if (first && !first->node && machine->lanes[first->stream].pending >= dag->queue_depth) {
        GS_PUSH(machine->lanes[first->stream].stalled, index);
        return;
    }
    machine->nodes[node].earliest = now;
    if (step->await == GS_AWAIT_OWN) {
        issue_tasks(machine, step, now, now);
        gs_node_follow_task(machine, node, step->first_task + step->tasks - 1);
    } else if (step->await == GS_AWAIT_TASK) {
        gs_node_follow_task(machine, node, step->target);
    } else if (step->await != GS_AWAIT_NOTHING) {
        gs_node_follow_lanes(machine, node, step->await, step->target, now);
    }
    gs_node_unblock(machine, node);
}

static void prepare_nodes(gs_machine *machine)
{
    const gs_dag *dag = machine->dag;
    size_t count = dag->tasks.count + dag->steps.count;
    machine->nodes = gs_alloc(count, sizeof *machine->nodes);
    for (size_t i = 0; i < count; i++)
        machine->nodes[i] = (gs_node){
            .cleared = GS_LONG_AGO, .blockers = 1, .dependents = GS_NONE, .behind = GS_NONE};
    for (uint32_t task = 0; task < dag->tasks.count; task++) {
        if (dag->tasks.at[task].release == GS_NONE)
            continue;
        gs_node *release = &machine->nodes[node_of(machine, dag->tasks.at[task].release)];
        GS_PUSH(machine->edges, (gs_edge){task, release->behind});
        release->behind = (uint32_t)machine->edges.count - 1;
    }
}

static void extend(gs_measured *measured, int64_t end, gs_binding event)
{
    if (end > measured->span.end) {
        measured->span.end = end;
        measured->last = event;
    }
}

gs_measured *gs_replay_measure(const gs_replay *replay, const gs_dag *dag)
{
    bool paced = gs_loop_is_paced(dag->slice.loop);
    gs_measured *all = gs_alloc(dag->slice.iterations, sizeof *all);
    if (!paced)
        all->span = (gs_span){dag->origin, dag->origin};
    for (uint32_t i = 0; i < dag->steps.count; i++) {
        const gs_step *step = &dag->steps.at[i];
        if (!step->measured)
            continue;
        gs_measured *own = &all[paced ? step->iteration : 0];
        if (paced && own->last.event == GS_AFTER_NOTHING)
            own->span = (gs_span){replay->steps[i].start, replay->steps[i].start};
        extend(own, replay->steps[i].end, (gs_binding){GS_AFTER_STEP_END, i});
        for (uint32_t task = step->first_task; task < step->first_task + step->tasks; task++)
            extend(own, replay->tasks[task].end, (gs_binding){GS_AFTER_TASK_END, task});
    }
    return all;
}

static int64_t measure(const gs_replay *replay, const gs_dag *dag)
{
    gs_measured *all = gs_replay_measure(replay, dag);
    int64_t total = dag->rest;
    for (size_t i = 0; i < dag->slice.iterations; i++)
        total = gs_add(total, all[i].span.end - all[i].span.start);
    free(all);
    return gs_clamp(total, 1, GS_TIME_LIMIT);
}

gs_spans gs_replay_busy(const gs_replay *replay, const gs_dag *dag)
{
    gs_spans busy = {0};
    GS_EACH(task, dag->tasks) {
        gs_span span = replay->tasks[task - dag->tasks.at];
        if (task->unseen_by != GS_HOLD_NONE)
            span.end = gs_max(span.start, span.end - task->unseen);
        if (task->op != GS_NONE)
            GS_PUSH(busy, span);
    }
    GS_EACH(lane, dag->lanes)
        if (lane->backlog > 0)
            GS_PUSH(busy, (gs_span){0, lane->backlog});
    gs_spans_merge(&busy);
    return busy;
}

void gs_replay_run(gs_replay *replay, const gs_dag *dag)
{
    *replay = (gs_replay){.steps = gs_alloc(dag->steps.count, sizeof(gs_span)),
                          .tasks = gs_alloc(dag->tasks.count, sizeof(gs_span)),
                          .step_starts = gs_alloc(dag->steps.count, sizeof(gs_binding)),
                          .step_ends = gs_alloc(dag->steps.count, sizeof(gs_binding)),
                          .task_starts = gs_alloc(dag->tasks.count, sizeof(gs_binding))};
    gs_machine machine = {.dag = dag, .replay = replay, .resume = resume};
    prepare_nodes(&machine);
    gs_gpu_start(&machine);
    for (uint32_t i = 0; i < dag->steps.count; i++)
        if (dag->steps.at[i].previous == GS_NONE)
            offer_step(&machine, i);
    while (machine.events.count) {
        gs_heap_entry event = gs_heap_pop(&machine.events);
        gs_event_kind kind = (gs_event_kind)(event.value >> 32);
        if (kind == GS_EVENT_STEP)
            run_step(&machine, (uint32_t)event.value, event.key);
        else
            gs_gpu_handle(&machine, event.key, kind, (uint32_t)event.value);
    }
    /* Contradictory records can leave steps waiting for each other: that gains nothing. */
    bool complete = true;
    for (uint32_t i = 0; i < dag->steps.count; i++)
        complete &= machine.nodes[node_of(&machine, i)].done;
    replay->time = complete ? measure(replay, dag) : GS_TIME_LIMIT;
    gs_gpu_stop(&machine);
    free(machine.events.at);
    free(machine.edges.at);
    free(machine.nodes);
}

void gs_replay_free(gs_replay *replay)
{
    free(replay->steps);
    free(replay->tasks);
    free(replay->step_starts);
    free(replay->step_ends);
    free(replay->task_starts);
    *replay = (gs_replay){0};
}

int64_t gs_replay_time(const gs_dag *dag)
{
    gs_replay replay;
    gs_replay_run(&replay, dag);
    int64_t time = replay.time;
    gs_replay_free(&replay);
    return time;
}
