#include "rules/straggler/blame.h"

#include "model/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* A share of a member's steady time. */
typedef double share_of(const gs_arrivals *member);

double gs_group_own_work(const gs_arrivals *member)
{
    return gs_share(member->participant->work, gs_participant_length(member->participant));
}

static double queued(const gs_arrivals *member)
{
    return gs_share(member->participant->queued, gs_participant_length(member->participant));
}

static double waiting_elsewhere(const gs_arrivals *member)
{
    return gs_share(gs_max(member->participant->waiting - member->waiting, 0),
                    gs_participant_length(member->participant));
}

/* The median of all members but one. */
static double typical(const gs_comparison *group, const gs_arrivals *apart, share_of *share)
{
    gs_values shares = {0};
    GS_EACH(member, group->arrivals)
        if (member != apart)
            GS_PUSH(shares, gs_scale(GS_SECOND, fmin(share(member), 1)));
    double median = gs_share(gs_values_quantile(&shares, GS_MOST, 0), GS_SECOND);
    free(shares.at);
    return median;
}

/* Whether the member has so much more of something than the others that it explains its lateness.
 */
static bool explains(const gs_comparison *group, const gs_arrivals *member, share_of *share)
{
    return share(member) - typical(group, member, share) >
           GS_MOST * gs_share(member->lateness, gs_participant_length(member->participant));
}

double gs_group_others_work(const gs_comparison *group, const gs_arrivals *member)
{
    return typical(group, member, gs_group_own_work);
}

bool gs_group_work_explains(const gs_comparison *group, const gs_arrivals *member)
{
    return explains(group, member, gs_group_own_work);
}

int64_t gs_group_lateness(const gs_comparison *group)
{
    int64_t all = 0;
    GS_EACH(member, group->arrivals)
        all += member->lateness;
    return all;
}

/* Host code counts as waiting only among ranks that keep step, and not for a timer. */
static bool keep_step(const gs_comparison *group, const gs_participant *latest)
{
    GS_EACH(member, group->arrivals)
        if (!gs_participants_keep_step(member->participant, latest))
            return false;
    return !latest->paced || !gs_reaches(group->slack, GS_NOTABLE, latest->period);
}

/* By chance alone, each of n members comes last an n-th of the time, and causes an n-th of the
 * waiting. One that is late only now and then must cause nearly all of it. */
static bool stands_out(const gs_comparison *group, const gs_arrivals *member)
{
    double beyond_chance = 1 / (double)group->arrivals.count + GS_MUCH;
    int64_t all = gs_group_lateness(group);
    return gs_reaches(member->lateness, GS_NEARLY_ALL, all) ||
           (gs_reaches(member->lateness, beyond_chance, all) &&
            gs_reaches(member->last_count, beyond_chance, group->count));
}

static bool matters(int64_t lateness, const gs_participant *participant)
{
    return gs_share(lateness, gs_participant_length(participant)) >= GS_SLIGHT;
}

gs_blame gs_group_blame(const gs_comparison *group)
{
    const gs_arrivals *latest = gs_comparison_latest(group);
    const gs_participant *who = latest->participant;
    if (!who->collective && !keep_step(group, who))
        return GS_BLAME_UNMET;
    /* On a shared GPU, someone's turn has to come last. */
    if (explains(group, latest, queued))
        return GS_BLAME_NOBODY;
    /* One that was held up in another group only passes the delay on. */
    if (stands_out(group, latest) && matters(latest->lateness, who))
        return explains(group, latest, waiting_elsewhere) ? GS_BLAME_NOBODY : GS_BLAME_LATEST;
    if (!who->collective)
        return GS_BLAME_UNMET;
    return matters(gs_group_lateness(group), who) ? GS_BLAME_CHANGING : GS_BLAME_NOBODY;
}
