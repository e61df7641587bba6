/* One account for each device, however many processes used it. */
#include "job/merge.h"
#include "util/text.h"

#include <stdlib.h>

/* A device's users, with times on their common clock. */
typedef struct {
    gs_device_summary first;
    size_t users;
    gs_span window, active;
    int64_t busy, shared[GS_IDLE_CAUSE_COUNT];
} device_use;

static void widen(gs_span *span, gs_span other, int64_t origin)
{
    *span = gs_span_hull(*span, (gs_span){other.start + origin, other.end + origin});
}

static int64_t bounded_origin(const gs_analysis *analysis)
{
    return gs_clamp(analysis->origin, -INT64_MAX / 4, INT64_MAX / 2);
}

static void add_use(device_use *use, const gs_analysis *analysis, const gs_account *account)
{
    if (account->active.start == account->active.end)
        return;
    use->users++;
    widen(&use->window, analysis->window, bounded_origin(analysis));
    widen(&use->active, account->active, bounded_origin(analysis));
    use->busy += account->busy;
    for (size_t cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++)
        use->shared[cause] += account->shared[cause];
}

/* Makes the causes sum to the idle time. What no process accounts for lies before the trace of the
 * one whose work ends it, or outside its window. */
static void balance(gs_account *account, gs_idle_cause uncovered)
{
    int64_t excess = -account->idle;
    for (size_t cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++)
        excess += account->by_cause[cause];
    int64_t rest = account->idle;
    for (size_t cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++) {
        int64_t *ns = &account->by_cause[cause];
        if (excess > 0)
            *ns = gs_min(rest, gs_scale(*ns, gs_share(account->idle, account->idle + excess)));
        rest -= *ns;
    }
    account->by_cause[excess > 0 ? GS_IDLE_UNEXPLAINED : uncovered] += rest;
}

/* `busy` is NULL where the users come from reports, which do not say when they overlapped. */
static gs_account joint_account(const device_use *use, const gs_spans *busy, int64_t origin,
                                gs_idle_cause uncovered)
{
    int64_t length = use->active.end - use->active.start;
    gs_account account = {
        .active = {use->active.start - origin, use->active.end - origin},
        .busy = busy ? gs_spans_overlap(busy, use->active) : gs_min(use->busy, length),
        .lead = use->active.start - use->window.start,
        .tail = use->window.end - use->active.end,
    };
    account.idle = length - account.busy;
    for (size_t cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++)
        account.by_cause[cause] = use->shared[cause];
    balance(&account, uncovered);
    for (size_t cause = 0; cause < GS_IDLE_CAUSE_COUNT; cause++)
        account.shared[cause] = account.by_cause[cause];
    return account;
}

/* A device with no uuid cannot be told from another process's, so it stays apart. */
static const char *distinct_uuid(gs_merge *merge, const gs_member *member, const char *uuid)
{
    gs_arena *arena = &merge->own.arena;
    if (merge->members.count == 1 || !gs_text_starts_with(uuid, GS_NO_UUID) ||
        member->analysis.processes.count > 1)
        return uuid;
    return gs_arena_print(arena, "%s of %s", uuid,
                          gs_process_label(arena, member->analysis.processes.at));
}

void gs_merge_devices(gs_merge *merge, const gs_job_env *env)
{
    GS_LIST(device_use) uses = {0};
    gs_map numbers = {0};
    GS_EACH(member, merge->members) {
        const gs_analysis *analysis = &(*member)->analysis;
        GS_EACH(device, analysis->devices) {
            bool apart = gs_text_starts_with(device->uuid, GS_NO_UUID) || !analysis->wall_clock;
            uint32_t number =
                gs_map_number(&numbers, gs_hash_text(apart ? uses.count + 1 : 0, device->uuid));
            if (number >= uses.count)
                GS_PUSH(uses, (device_use){.window = {INT64_MAX, INT64_MIN},
                                           .active = {INT64_MAX, INT64_MIN}});
            if (!uses.at[number].users) {
                uses.at[number].first = *device;
                uses.at[number].first.uuid = distinct_uuid(merge, *member, device->uuid);
            }
            add_use(&uses.at[number], analysis, &device->account);
        }
    }
    const gs_settings *settings = env->settings;
    bool whole = !settings->range && settings->from < 0 && settings->to < 0 && !merge->from_totals;
    merge->result.devices = (__typeof__(merge->result.devices)){0};
    GS_EACH(use, uses) {
        if (use->users > 1)
            use->first.account = joint_account(
                use, merge->from_totals ? NULL : gs_sharing_busy(&env->sharing, use->first.uuid),
                bounded_origin(&merge->result), whole ? GS_IDLE_STARTUP : GS_IDLE_UNEXPLAINED);
        GS_PUSH(merge->result.devices, use->first);
    }
    gs_map_free(&numbers);
    free(uses.at);
}
