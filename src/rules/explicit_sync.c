/* explicit-sync: a sync drained the queue, and the GPU then starved. */
#include "model/order.h"
#include "rules/stalls.h"

#include <stdlib.h>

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

/* Whether the only work that it waits for is in one stream, and the next is in another. */
static bool separates_streams(const gs_search *search, const gs_stall *stall)
{
    const gs_plan *plan = search->plan;
    const gs_step *first = &plan->steps.at[stall->first];
    const gs_task *before = gs_step_task_before(plan, first);
    const gs_task *after = gs_step_task_after(plan, &plan->steps.at[stall->last]);
    if (!before || !after || before->stream == after->stream ||
        gs_streams_ordered(&plan->lanes.at[before->stream].stream,
                           &plan->lanes.at[after->stream].stream))
        return false;
    const gs_task *earlier = gs_step_task_before(plan, &plan->steps.at[before->step]);
    return !earlier || earlier->stream == before->stream ||
           search->replay->tasks[earlier - plan->tasks.at].end <=
               search->replay->steps[before->step].end;
}

void gs_explicit_sync_propose(gs_search *search)
{
    const gs_plan *plan = search->plan;
    gs_stalls stalls = gs_stalls_find(search);
    gs_tally votes = {0};
    GS_EACH(stall, stalls)
        gs_tally_add(&votes, gs_stall_habit(search, stall), 0,
                     separates_streams(search, stall) ? 1 : -1);
    GS_EACH(stall, stalls) {
        const gs_api *api = gs_step_api(plan, &plan->steps.at[stall->lead]);
        uint64_t habit = gs_stall_habit(search, stall);
        if (search->round == 0 && votes.entries.count > 1)
            gs_stall_add(gs_search_candidate(search, &remove_all, 0), search, stall);
        if (!gs_api_is_sync(api) && api->class != GS_API_POLL)
            continue;
        bool between_streams = gs_tally_add(&votes, habit, 0, 0)->total > 0;
        gs_stall_add(
            gs_search_candidate(search, between_streams ? &join_streams : &remove_sync, habit),
            search, stall);
    }
    gs_tally_free(&votes);
    free(stalls.at);
}
