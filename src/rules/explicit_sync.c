/* explicit-sync: a sync drained the queue, and the GPU then starved. */
#include "findings/stalls.h"
#include "model/order.h"

#include <stdlib.h>

/* Doing without a wait for results takes double buffers, which less than this does not repay. */
#define GAIN_FOR_PIPELINING 0.1
/* A poll that comes this long after the work ended did not spin. */
#define LATE_POLL (20 * GS_US)

static const gs_fix remove_sync = {.rule = "explicit-sync",
                                   .wording = "explicit-sync",
                                   .edit = gs_stalls_remove,
                                   .describe = gs_stalls_describe};

static const gs_fix join_streams = {.rule = "no-overlap",
                                    .also = "explicit-sync",
                                    .wording = "no-overlap.sync",
                                    .edit = gs_stalls_remove,
                                    .describe = gs_stalls_describe};

/* Where each wait would take over from one that is removed, only removing all of them gains. */
static const gs_fix remove_all = {.rule = "explicit-sync",
                                  .wording = "explicit-sync.all",
                                  .edit = gs_stalls_remove,
                                  .describe = gs_stalls_describe,
                                  .last_resort = true};

static void wait_instead(gs_dag *dag, const gs_candidate *candidate)
{
    GS_EACH_STEP(step, dag, candidate)
        step->after = gs_min(step->after, 2 * dag->model->costs.sync_call);
}

static const gs_fix stop_polling = {
    .rule = "explicit-sync", .wording = "explicit-sync.poll", .edit = wait_instead};

static bool is_late_poll(const gs_dag *dag, const gs_step *step)
{
    return gs_step_api(dag, step)->class == GS_API_POLL && step->after > LATE_POLL;
}

/* Whether all work since the last wait went to one stream, and the next goes to another. */
static bool separates_streams(const gs_dag *dag, const gs_step *sync)
{
    const gs_task *before = gs_step_task_before(dag, sync);
    const gs_task *after = gs_step_task_after(dag, sync);
    if (!before || !after || before->stream == after->stream ||
        gs_streams_ordered(&dag->lanes.at[before->stream].stream,
                           &dag->lanes.at[after->stream].stream))
        return false;
    bool launched = false;
    for (uint32_t i = sync->previous; i != GS_NONE && dag->steps.at[i].await == GS_AWAIT_NOTHING;
         i = dag->steps.at[i].previous) {
        const gs_task *task = gs_step_task(dag, &dag->steps.at[i]);
        if (task && task->stream != before->stream)
            return false;
        launched |= task != NULL;
    }
    return launched;
}

/* Whether it follows a copy back to the host, so that the host is likely to read the result. */
static bool ends_download(const gs_dag *dag, const gs_step *sync)
{
    const gs_task *before = gs_step_task_before(dag, sync);
    return before && before->engine == GS_ENGINE_TO_HOST;
}

void gs_explicit_sync_propose(gs_search *search)
{
    const gs_dag *dag = search->dag;
    for (uint32_t i = 0; i < dag->steps.count; i++) {
        const gs_step *step = &dag->steps.at[i];
        if (gs_step_is_sync(dag, step) && is_late_poll(dag, step))
            gs_candidate_add(gs_search_candidate(search, &stop_polling, gs_step_group(dag, step)),
                             dag, i, step->after);
    }
    gs_stalls stalls = gs_stalls_find(search);
    gs_indexes syncs = {0};
    gs_tally votes = {0};
    GS_EACH(stall, stalls) {
        if (search->round == 0) {
            gs_candidate *all = gs_search_candidate(search, &remove_all, 0);
            gs_stall_add(all, search, stall);
            all->min_gain = GAIN_FOR_PIPELINING;
        }
        for (uint32_t i = stall->first; i <= stall->last; i = dag->steps.at[i].next) {
            const gs_step *step = &dag->steps.at[i];
            if (!gs_step_is_sync(dag, step) || is_late_poll(dag, step))
                continue;
            GS_PUSH(syncs, i);
            gs_tally_add(&votes, gs_step_group(dag, step), i,
                         separates_streams(dag, step) ? 1 : -1);
        }
    }
    GS_EACH(index, syncs) {
        uint64_t group = gs_step_group(dag, &dag->steps.at[*index]);
        const gs_fix *fix = gs_tally_total(&votes, group) > 0 ? &join_streams : &remove_sync;
        gs_span span = search->replay->steps[*index];
        gs_candidate *candidate = gs_search_candidate(search, fix, group);
        gs_candidate_add(candidate, dag, *index, span.end - span.start);
        if (ends_download(dag, &dag->steps.at[*index]))
            candidate->min_gain = GAIN_FOR_PIPELINING;
    }
    gs_tally_free(&votes);
    free(syncs.at);
    free(stalls.at);
}
