#include "replay/sharing.h"

#include "model/occupancy.h"
#include "model/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* Four schedulers, each of which four warps of dependent arithmetic keep busy. */
#define WARPS_TO_SATURATE 16.0

gs_demand gs_kernel_demand(const gs_device_row *device, const gs_shape_row *shape)
{
    gs_occupancy occupancy;
    if (!gs_occupancy_compute(&occupancy, device, shape) || occupancy.waves <= 0)
        return (gs_demand){0};
    double per_sm = occupancy.waves * (double)occupancy.blocks_per_sm;
    double spread = fmin(1, per_sm);
    double warps = per_sm * (double)occupancy.warps;
    double room = fmin(1, occupancy.waves);
    return (gs_demand){room, fmax(room, fmin(spread, warps / WARPS_TO_SATURATE)), spread};
}

bool gs_kernel_saturates(const gs_device_row *device, const gs_shape_row *shape)
{
    return gs_kernel_demand(device, shape).load >= GS_NEARLY_ALL;
}

static void choose_engine(const gs_dag *dag, gs_task *task, gs_map *known)
{
    const gs_trace *trace = dag->model->trace;
    const gs_op *op = gs_task_op(dag, task);
    const gs_shape_row *shape = gs_op_shape(trace, op);
    uint64_t key = (uint64_t)gs_op_device(trace, op) << 32 | op->shape;
    uint32_t twin = gs_map_get(known, key);
    if (twin != GS_NONE) {
        task->engine = dag->tasks.at[twin].engine;
        task->room = dag->tasks.at[twin].room;
        task->load = dag->tasks.at[twin].load;
        return;
    }
    gs_map_set(known, key, (uint32_t)(task - dag->tasks.at));
    if (shape->kind == GS_OP_KERNEL) {
        gs_demand demand = gs_kernel_demand(&trace->devices.at[gs_op_device(trace, op)], shape);
        task->engine = GS_ENGINE_SMS;
        task->room = (float)demand.room;
        task->load = (float)demand.load;
    } else if (shape->direction == GS_HOST_TO_DEVICE || shape->direction == GS_DEVICE_TO_HOST) {
        task->engine =
            shape->direction == GS_HOST_TO_DEVICE ? GS_ENGINE_TO_DEVICE : GS_ENGINE_TO_HOST;
        task->room = task->load = 1;
    }
}

/* The start or the end of a task, as it was recorded. */
typedef struct {
    int64_t time;
    uint32_t task;
    bool starts;
} edge;

static int by_time(const void *left, const void *right)
{
    const edge *a = left;
    const edge *b = right;
    if (a->time != b->time)
        return GS_ORDER(a->time, b->time);
    return a->task != b->task ? GS_ORDER(a->task, b->task) : GS_ORDER(b->starts, a->starts);
}

/* The work that an engine has done for each task on it, since the slice began. */
typedef struct {
    double progress, load;
    int64_t time;
} meter;

void gs_dag_share_engines(gs_dag *dag)
{
    const gs_model *model = dag->model;
    GS_LIST(edge) edges = {0};
    gs_map known = {0};
    GS_EACH(task, dag->tasks) {
        if (task->op == GS_NONE)
            continue;
        choose_engine(dag, task, &known);
        /* A kernel that was launched to overlap its predecessor spends that time waiting for it. */
        const gs_op *op = gs_task_op(dag, task);
        uint32_t blocker = model->order.blocker[task->op];
        bool same_stream = blocker != GS_NONE && model->trace->ops.at[blocker].stream == op->stream;
        int64_t start = same_stream
                            ? gs_clamp(model->trace->ops.at[blocker].end, op->start, op->end)
                            : op->start;
        GS_PUSH(edges, (edge){start, (uint32_t)(task - dag->tasks.at), true});
        GS_PUSH(edges, (edge){op->end, (uint32_t)(task - dag->tasks.at), false});
    }
    gs_map_free(&known);
    GS_SORT(edges, by_time);

    meter *meters = gs_alloc(model->trace->devices.count * (GS_ENGINE_NONE + 1), sizeof *meters);
    GS_EACH(change, edges) {
        gs_task *task = &dag->tasks.at[change->task];
        size_t device = dag->lanes.at[task->stream].stream.device;
        meter *engine = &meters[device * (GS_ENGINE_NONE + 1) + task->engine];
        engine->progress += (double)(change->time - engine->time) / fmax(1, engine->load);
        engine->time = change->time;
        engine->load += change->starts ? task->load : -task->load;
        task->work = (int64_t)engine->progress - task->work;
    }
    free(meters);
    free(edges.at);
}
