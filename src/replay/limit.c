#include "replay/limit.h"

#include "util/tally.h"

#include <math.h>
#include <stdlib.h>

#define MOSTLY_BUSY 0.8
#define MOSTLY_COPYING 0.4

gs_spans gs_replay_busy(const gs_replay *replay, const gs_dag *dag)
{
    gs_spans busy = {0};
    GS_EACH(task, dag->tasks)
        if (task->op != GS_NONE)
            GS_PUSH(busy, replay->tasks[task - dag->tasks.at]);
    GS_EACH(lane, dag->lanes)
        if (lane->backlog > 0)
            GS_PUSH(busy, (gs_span){0, lane->backlog});
    gs_spans_merge(&busy);
    return busy;
}

static int64_t covered(gs_spans *spans)
{
    gs_spans_merge(spans);
    int64_t length = gs_spans_overlap(spans, (gs_span){-GS_TIME_LIMIT, GS_TIME_LIMIT});
    free(spans->at);
    return length;
}

static uint32_t busiest_device(const gs_dag *dag)
{
    gs_tally work = {0};
    GS_EACH(task, dag->tasks) {
        uint32_t device = dag->lanes.at[task->stream].stream.device;
        gs_tally_add(&work, device, device, task->work);
    }
    return gs_tally_finish(&work).first;
}

static gs_bound bound_by_host(const gs_dag *dag, gs_bound bound, int64_t time)
{
    gs_tally code = {0};
    gs_tally calls = {0};
    int64_t lead = 0;
    GS_EACH(step, dag->steps) {
        const gs_call *call = gs_step_call(dag, step);
        if (!step->measured || gs_spans_overlap(&dag->model->first_use[call->thread],
                                                (gs_span){call->start - step->host, call->end}))
            continue;
        int64_t cost = gs_max(0, gs_step_cost(step));
        gs_tally_add(&code, gs_step_site(dag, step)->line_id, step->call, step->host);
        gs_tally_add(&calls, call->api, step->call, cost);
        lead += step->host - cost;
    }
    gs_tally_entry top_code = gs_tally_finish(&code);
    gs_tally_entry top_call = gs_tally_finish(&calls);
    bound.shape = GS_NONE;
    bound.kind = lead > 0 ? GS_BOUND_BY_HOST_CODE : GS_BOUND_BY_CALLS;
    bound.call = lead > 0 ? top_code.first : top_call.first;
    bound.share = fmin(1, gs_share(lead > 0 ? top_code.total : top_call.total, time));
    return bound;
}

gs_bound gs_replay_bound(const gs_replay *replay, const gs_dag *dag)
{
    uint32_t device = busiest_device(dag);
    gs_spans all = {0};
    gs_spans by_kind[2] = {0};
    gs_tally shapes[2] = {0};
    GS_EACH(task, dag->tasks) {
        if (task->op == GS_NONE || dag->lanes.at[task->stream].stream.device != device)
            continue;
        gs_span span = replay->tasks[task - dag->tasks.at];
        uint32_t shape = gs_task_op(dag, task)->shape;
        GS_PUSH(all, span);
        GS_PUSH(by_kind[gs_task_is_transfer(task)], span);
        gs_tally_add(&shapes[gs_task_is_transfer(task)], shape, shape,
                     gs_scale(task->work, task->load > 0 ? task->load : 1));
    }
    int64_t computing = covered(&by_kind[0]);
    int64_t copying = covered(&by_kind[1]);
    gs_tally_entry top[2] = {gs_tally_finish(&shapes[0]), gs_tally_finish(&shapes[1])};
    gs_bound bound = {.busy = fmin(1, gs_share(covered(&all), replay->time)),
                      .copying = fmin(1, gs_share(copying, replay->time)),
                      .call = GS_NONE};
    bool copies = copying > computing && gs_share(copying, replay->time) >= MOSTLY_COPYING;
    bound.shape = top[copies].first;
    if (!copies && bound.busy < MOSTLY_BUSY)
        return bound_by_host(dag, bound, replay->time);

    gs_spans own = {0};
    GS_EACH(task, dag->tasks)
        if (task->op != GS_NONE && gs_task_op(dag, task)->shape == bound.shape)
            GS_PUSH(own, replay->tasks[task - dag->tasks.at]);
    int64_t top_time = covered(&own);
    bound.kind = copies ? GS_BOUND_BY_COPIES : GS_BOUND_BY_KERNELS;
    bound.share = fmin(1, gs_share(copies ? copying : top_time, replay->time));
    return bound;
}
