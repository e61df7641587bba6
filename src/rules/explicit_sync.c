/* explicit-sync: a sync drained the queue, and the GPU then starved. */
#include "findings/rule.h"
#include "findings/stalls.h"
#include "model/order.h"
#include "model/thresholds.h"

#include <stdlib.h>

static const gs_fix remove_sync = {.id = "remove-sync",
                                   .conditions = GS_IF_RESULT_UNREAD,
                                   .rule = "explicit-sync",
                                   .wording = "explicit-sync",
                                   .edit = gs_stalls_remove,
                                   .describe = gs_stalls_describe};

static const gs_fix join_streams = {.id = "join-streams",
                                    .conditions = GS_IF_RESULT_UNREAD | GS_IF_ORDER_IS_EXPLICIT,
                                    .rule = "no-overlap",
                                    .also = "explicit-sync",
                                    .wording = "no-overlap.sync",
                                    .edit = gs_stalls_remove,
                                    .describe = gs_stalls_describe};

/* Where each wait would take over from one that is removed, only removing all of them gains. */
static const gs_fix remove_all = {.id = "remove-all-waits",
                                  .conditions = GS_IF_RESULT_CAN_WAIT | GS_IF_INDEPENDENT,
                                  .effort = GS_EFFORT_REDESIGN,
                                  .told = GS_TOLD_NEVER,
                                  .cost = gs_candidate_pinning_cost,
                                  .rule = "explicit-sync",
                                  .wording = "explicit-sync.all",
                                  .edit = gs_stalls_remove,
                                  .describe = gs_stalls_describe};

static void wait_instead(gs_dag *dag, const gs_candidate *candidate)
{
    GS_EACH_STEP(step, dag, candidate)
        step->after = gs_min(step->after, 2 * dag->model->costs.sync_call);
}

static const gs_fix stop_polling = {.id = "wait-instead-of-poll",
                                    .rule = "explicit-sync",
                                    .wording = "explicit-sync.poll",
                                    .edit = wait_instead};

static bool is_late_poll(const gs_dag *dag, const gs_step *step)
{
    return gs_step_api(dag, step)->class == GS_API_POLL && step->after > GS_BRIEF_HOST_CODE;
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

/* Whether it follows a copy back to the host, so that the host is likely to read the result. Doing
 * without that wait takes double buffers. */
static bool ends_download(const gs_dag *dag, const gs_step *sync)
{
    const gs_task *before = gs_step_task_before(dag, sync);
    return before && before->engine == GS_ENGINE_TO_HOST;
}

static void offer_all(gs_search *search, const gs_stalls *stalls)
{
    const gs_dag *dag = search->dag;
    gs_map groups = {0};
    GS_EACH(stall, *stalls)
        gs_map_number(&groups, gs_step_group(dag, &dag->steps.at[stall->first]));
    for (size_t i = 0; search->round == 0 && groups.count > 1 && i < stalls->count; i++)
        gs_stall_add(gs_search_candidate(search, &remove_all, 0), search, &stalls->at[i]);
    gs_map_free(&groups);
}

static void propose(gs_search *search)
{
    const gs_dag *dag = search->dag;
    for (uint32_t i = 0; i < dag->steps.count; i++) {
        const gs_step *step = &dag->steps.at[i];
        if (gs_step_is_sync(dag, step) && is_late_poll(dag, step))
            gs_candidate_add(gs_search_candidate(search, &stop_polling, gs_step_group(dag, step)),
                             dag, i, step->after);
    }
    gs_stalls stalls = gs_stalls_find(search);
    offer_all(search, &stalls);
    gs_indexes syncs = {0};
    gs_tally votes = {0};
    GS_EACH(stall, stalls) {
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
            candidate->effort = GS_EFFORT_REDESIGN;
    }
    gs_tally_free(&votes);
    free(syncs.at);
    free(stalls.at);
}

const gs_rule gs_rule_explicit_sync = {"explicit-sync", propose, NULL};
