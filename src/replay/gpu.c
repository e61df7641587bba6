#include "replay/gpu.h"

#include "model/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* An engine with this much of its room taken is full: shares do not add up to 1 exactly. */
#define FULL 0.999

static void find_lone_lanes(gs_machine *machine)
{
    const gs_dag *dag = machine->dag;
    bool legacy = false;
    bool forks = false;
    GS_EACH(task, dag->tasks)
        legacy |= dag->lanes.at[task->stream].stream.kind == GS_STREAM_LEGACY;
    GS_EACH(lane, dag->lanes) {
        legacy |= lane->backlog > 0 && lane->stream.kind == GS_STREAM_LEGACY;
        forks |= lane->parent != GS_NONE;
    }
    for (size_t i = 0; i < dag->lanes.count; i++) {
        gs_stream_kind kind = dag->lanes.at[i].stream.kind;
        machine->lanes[i].alone =
            !forks && kind != GS_STREAM_LEGACY && (kind != GS_STREAM_BLOCKING || !legacy);
    }
}

void gs_gpu_start(gs_machine *machine)
{
    const gs_dag *dag = machine->dag;
    size_t devices = dag->model->trace->devices.count;
    machine->lanes = gs_alloc(dag->lanes.count, sizeof *machine->lanes);
    machine->engines = gs_alloc(devices * GS_ENGINE_NONE, sizeof *machine->engines);
    for (uint32_t i = 0; i < dag->lanes.count; i++) {
        int64_t backlog = dag->lanes.at[i].backlog;
        machine->lanes[i] = (gs_lane_state){
            .tail = GS_NONE, .free_at = backlog ? backlog : GS_LONG_AGO, .active = backlog > 0};
        if (backlog > 0)
            GS_PUSH(machine->active, i);
    }
    find_lone_lanes(machine);
}

void gs_gpu_stop(gs_machine *machine)
{
    for (size_t i = 0; i < machine->dag->lanes.count; i++)
        free(machine->lanes[i].stalled.at);
    for (size_t i = 0; i < machine->dag->model->trace->devices.count * GS_ENGINE_NONE; i++) {
        free(machine->engines[i].running.at);
        free(machine->engines[i].waiting.at);
    }
    free(machine->lanes);
    free(machine->engines);
    gs_map_free(&machine->channels);
    free(machine->active.at);
}

static void clear_at(gs_node *node, int64_t time, gs_binding by)
{
    if (time > node->cleared) {
        node->cleared = time;
        node->cleared_by = by;
    }
}

void gs_node_follow_task(gs_machine *machine, uint32_t node, uint32_t task)
{
    gs_node *own = &machine->nodes[node];
    if (task == GS_NONE)
        return;
    if (machine->nodes[task].done) {
        clear_at(own, machine->replay->tasks[task].end, (gs_binding){GS_AFTER_TASK_END, task});
        return;
    }
    own->blockers++;
    GS_PUSH(machine->edges, (gs_edge){node, machine->nodes[task].dependents});
    machine->nodes[task].dependents = (uint32_t)machine->edges.count - 1;
}

static bool in_scope(const gs_dag *dag, gs_await scope, uint32_t target, uint32_t index)
{
    const gs_lane *lane = &dag->lanes.at[index];
    if (scope == GS_AWAIT_DEVICE)
        return lane->stream.device == target;
    return index == target || lane->parent == target || dag->lanes.at[target].parent == index ||
           gs_streams_ordered(&lane->stream, &dag->lanes.at[target].stream);
}

static void follow_lane(gs_machine *machine, uint32_t node, const gs_lane_state *lane)
{
    clear_at(&machine->nodes[node], lane->free_at, lane->freed_by);
    gs_node_follow_task(machine, node, lane->tail);
}

void gs_node_follow_lanes(gs_machine *machine, uint32_t node, gs_await scope, uint32_t target,
                          int64_t now)
{
    if (scope == GS_AWAIT_STREAM && machine->lanes[target].alone) {
        follow_lane(machine, node, &machine->lanes[target]);
        return;
    }
    size_t kept = 0;
    GS_EACH(index, machine->active) {
        gs_lane_state *lane = &machine->lanes[*index];
        if (in_scope(machine->dag, scope, target, *index))
            follow_lane(machine, node, lane);
        /* Work that has only just ended can still delay the return of a sync. */
        lane->active = (lane->tail != GS_NONE && !machine->nodes[lane->tail].done) ||
                       lane->free_at > now - GS_LONGEST_LATENCY;
        if (lane->active)
            machine->active.at[kept++] = *index;
    }
    machine->active.count = kept;
}

void gs_node_unblock(gs_machine *machine, uint32_t node)
{
    gs_node *own = &machine->nodes[node];
    if (--own->blockers > 0)
        return;
    if (node >= machine->dag->tasks.count) {
        machine->resume(machine, node - (uint32_t)machine->dag->tasks.count);
        return;
    }
    const gs_task *task = &machine->dag->tasks.at[node];
    if (own->cleared + task->gap > own->earliest)
        machine->replay->task_starts[node] = own->cleared_by;
    gs_machine_post(machine, gs_max(own->earliest, own->cleared + task->gap) + task->hold,
                    GS_EVENT_TASK_READY, node);
}

/* A hardware queue starts its entries in order, whichever streams they belong to. */
static void join_channel(gs_machine *machine, uint32_t index)
{
    const gs_task *task = &machine->dag->tasks.at[index];
    uint64_t queue = gs_task_queue(machine->dag, task);
    uint32_t last = gs_map_get(&machine->channels, queue);
    if (last != GS_NONE && !machine->nodes[last].started &&
        machine->dag->tasks.at[last].stream != task->stream) {
        machine->nodes[last].behind = index;
        machine->nodes[index].blockers++;
    }
    gs_map_set(&machine->channels, queue, index);
}

void gs_gpu_submit(gs_machine *machine, uint32_t index, int64_t now, int64_t earliest)
{
    const gs_task *task = &machine->dag->tasks.at[index];
    gs_lane_state *lane = &machine->lanes[task->stream];
    machine->nodes[index].earliest = earliest;
    machine->nodes[index].blockers += task->release != GS_NONE;
    gs_node_follow_lanes(machine, index, GS_AWAIT_STREAM, task->stream, now);
    gs_node_follow_task(machine, index, task->follows);
    if (task->channel && task->op != GS_NONE)
        join_channel(machine, index);
    lane->tail = index;
    lane->pending += task->op != GS_NONE && !task->node;
    if (!lane->active)
        GS_PUSH(machine->active, task->stream);
    lane->active = true;
    gs_node_unblock(machine, index);
}

static void start_task(gs_machine *machine, uint32_t index, int64_t now)
{
    gs_node *node = &machine->nodes[index];
    machine->replay->tasks[index].start = now;
    node->started = true;
    if (node->behind != GS_NONE) {
        if (now > machine->nodes[node->behind].earliest) {
            machine->nodes[node->behind].earliest = now;
            machine->replay->task_starts[node->behind] = (gs_binding){GS_AFTER_TASK_START, index};
        }
        gs_node_unblock(machine, node->behind);
    }
}

static void end_task(gs_machine *machine, uint32_t index, int64_t now)
{
    const gs_task *task = &machine->dag->tasks.at[index];
    gs_lane_state *lane = &machine->lanes[task->stream];
    machine->replay->tasks[index].end = now;
    machine->nodes[index].done = true;
    gs_binding ended = {GS_AFTER_TASK_END, index};
    if (now > lane->free_at) {
        lane->free_at = now;
        lane->freed_by = ended;
    }
    lane->pending -= task->op != GS_NONE && !task->node;
    while (lane->stalled.count) {
        uint32_t step = lane->stalled.at[--lane->stalled.count];
        machine->replay->step_ends[step] = ended;
        gs_machine_post(machine, now, GS_EVENT_STEP, step);
    }
    for (uint32_t edge = machine->nodes[index].dependents; edge != GS_NONE;
         edge = machine->edges.at[edge].next) {
        uint32_t dependent = machine->edges.at[edge].node;
        clear_at(&machine->nodes[dependent], now, ended);
        gs_node_unblock(machine, dependent);
    }
}

static void run_on_engine(gs_machine *machine, gs_engine_state *engine, uint32_t index)
{
    const gs_task *task = &machine->dag->tasks.at[index];
    engine->room += task->room;
    engine->load += task->load;
    gs_heap_push(&engine->running, (int64_t)engine->progress + task->work, index);
    start_task(machine, index, engine->time);
}

/* Brings an engine up to `now`, takes a task that has become ready, if any, and plans the next end.
 * Negative latencies can bring work in slightly behind the clock, so an idle engine may go back. */
static void update_engine(gs_machine *machine, uint32_t id, int64_t now, uint32_t ready)
{
    gs_engine_state *engine = &machine->engines[id];
    const gs_task *tasks = machine->dag->tasks.at;
    if (engine->running.count)
        now = gs_max(now, engine->time);
    else
        engine->progress = engine->room = engine->load = 0;
    if (engine->running.count)
        engine->progress += (double)(now - engine->time) / fmax(1, engine->load);
    engine->time = now;
    if (ready == GS_NONE)
        engine->progress = fmax(engine->progress, (double)engine->running.at[0].key);
    uint32_t done = GS_NONE;
    while (engine->running.count && (double)engine->running.at[0].key <= engine->progress) {
        done = (uint32_t)gs_heap_pop(&engine->running).value;
        engine->room -= tasks[done].room;
        engine->load -= tasks[done].load;
        end_task(machine, done, now);
    }
    /* A stream of high priority gets its blocks in as those of others finish. */
    if (ready != GS_NONE && tasks[ready].engine == GS_ENGINE_SMS &&
        machine->dag->lanes.at[tasks[ready].stream].stream.priority < 0)
        run_on_engine(machine, engine, ready);
    else if (ready != GS_NONE)
        gs_heap_push(&engine->waiting, now, ready);
    while (engine->waiting.count && (engine->room < FULL || !engine->running.count)) {
        gs_heap_entry next = gs_heap_pop(&engine->waiting);
        if (next.key < now && done != GS_NONE)
            machine->replay->task_starts[next.value] = (gs_binding){GS_AFTER_TASK_END, done};
        run_on_engine(machine, engine, (uint32_t)next.value);
    }
    if (engine->running.count) {
        double left = (double)engine->running.at[0].key - engine->progress;
        engine->due = now + (int64_t)ceil(fmax(0, left) * fmax(1, engine->load));
        gs_machine_post(machine, engine->due, GS_EVENT_ENGINE, id);
    }
}

void gs_gpu_handle(gs_machine *machine, int64_t now, gs_event_kind kind, uint32_t index)
{
    if (kind == GS_EVENT_ENGINE) {
        if (machine->engines[index].running.count && machine->engines[index].due == now)
            update_engine(machine, index, now, GS_NONE);
        return;
    }
    const gs_task *task = &machine->dag->tasks.at[index];
    if (kind == GS_EVENT_TASK_END) {
        end_task(machine, index, now);
    } else if (task->engine == GS_ENGINE_NONE) {
        start_task(machine, index, now);
        gs_machine_post(machine, now + task->work, GS_EVENT_TASK_END, index);
    } else {
        uint32_t device = machine->dag->lanes.at[task->stream].stream.device;
        update_engine(machine, device * GS_ENGINE_NONE + task->engine, now, index);
    }
}
