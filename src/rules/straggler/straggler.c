#include "rules/straggler/straggler.h"

#include "findings/rule.h"
#include "rules/straggler/blame.h"
#include "rules/straggler/groups.h"

#include <inttypes.h>

/* A group, and what is wrong in it. */
typedef struct {
    const gs_comparison *group;
    gs_blame blame;
    int64_t lateness;
} charge;

static const char *participant_label(gs_arena *arena, const gs_participants *participants,
                                     const gs_participant *participant)
{
    const char *process = gs_process_label(arena, participant->process);
    if (participant->device < 0)
        return process;
    const char *device = gs_arena_print(arena, "GPU %" PRId64, participant->device);
    bool alone = participants->at[0].process == participants->at[participants->count - 1].process;
    return alone ? device : gs_arena_print(arena, "%s of %s", device, process);
}

static gs_finding describe(gs_arena *arena, const gs_participants *participants, charge worst)
{
    const gs_arrivals *latest = gs_comparison_latest(worst.group);
    const gs_barrier *barrier = worst.group->longest;
    gs_finding finding = {
        .rule = "straggler",
        .fix_id = "balance-ranks",
        .phase = -1,
        .call = barrier->call,
        .kernel = barrier->kernel,
        .site = barrier->site,
        .count = worst.group->count,
        .affected = worst.lateness,
        .title.key = "straggler.changing.title",
        .why.key = "straggler.changing.why",
        .fix.key = "straggler.changing.fix",
    };
    gs_facts *facts = &finding.facts;
    int64_t length = gs_participant_length(latest->participant);
    gs_facts_add(facts, arena, "who", "%s",
                 participant_label(arena, participants, latest->participant));
    gs_facts_count(facts, arena, "last", latest->last_count);
    gs_facts_time(facts, arena, "each", worst.lateness / worst.group->count);
    gs_facts_percent(facts, arena, "share", gs_share(gs_min(worst.lateness, length), length));
    return finding;
}

static void name_latest(gs_finding *finding, gs_arena *arena, const gs_comparison *group)
{
    const gs_arrivals *latest = gs_comparison_latest(group);
    const gs_participant *who = latest->participant;
    gs_facts *facts = &finding->facts;
    gs_facts_percent(facts, arena, "own_work", gs_group_own_work(latest));
    gs_facts_percent(facts, arena, "others_work", gs_group_others_work(group, latest));
    if (who->process->host && who->device < 0)
        gs_facts_add(facts, arena, "host", "%s", who->process->host);
    finding->instance = who->typical;
    finding->title.key = "straggler.title";
    finding->why.key = who->totals_only      ? "straggler.why.totals"
                       : group->by_computing ? "straggler.why.computing"
                       : who->collective     ? "straggler.why.collective"
                                             : "straggler.why.host";
    finding->fix.key = !gs_group_work_explains(group, latest) ? "straggler.fix.host"
                       : who->shares_gpu                      ? "straggler.fix.shared-gpu"
                                                              : "straggler.fix.gpu";
    if (who->process->rank >= 0)
        GS_PUSH(finding->ranks, who->process->rank);
}

/* At best it arrives with the one before it, in each of its groups. */
static int64_t margin_of(const gs_groups *groups, const gs_participant *who)
{
    int64_t margin = 0;
    GS_EACH(group, *groups)
        GS_EACH(member, group->arrivals)
            margin += member->participant == who ? member->margin : 0;
    return margin;
}

static void add_ceiling(gs_finding *finding, const gs_groups *groups, const gs_comparison *group)
{
    const gs_arrivals *latest = gs_comparison_latest(group);
    const gs_participant *who = latest->participant;
    int64_t margin = margin_of(groups, who);
    /* Work that moves to other ranks of the same GPU fills only that GPU's idle time. */
    if (who->shares_gpu)
        margin = gs_min(margin, who->room);
    /* Collectives that overlap computing each see the same lateness; the others' work remains. */
    margin = gs_min(margin,
                    gs_scale(gs_participant_length(who), 1 - gs_group_others_work(group, latest)));
    finding->speedup = gs_participant_ceiling(who, margin);
    finding->saved = finding->speedup.known ? margin : 0;
}

static void add_waiting(const gs_comparison *group)
{
    GS_EACH(member, group->arrivals)
        member->participant->waiting += member->waiting;
}

static bool is_collective(const gs_comparison *group)
{
    return group->arrivals.at->participant->collective;
}

/* One that names a straggler if there is any, with the most waiting. */
static charge worst_charge(const gs_groups *groups)
{
    charge worst = {0};
    GS_EACH(group, *groups) {
        charge one = {group, gs_group_blame(group), gs_group_lateness(group)};
        if (one.blame == GS_BLAME_LATEST)
            one.lateness = gs_comparison_latest(group)->lateness;
        if (one.blame == worst.blame ? one.lateness > worst.lateness : one.blame > worst.blame)
            worst = one;
    }
    return worst;
}

/* Time in a collective is waiting whoever is to blame. Time in host code may be work. */
static charge judge(const gs_groups *groups)
{
    GS_EACH(group, *groups)
        if (is_collective(group))
            add_waiting(group);
    charge worst = worst_charge(groups);
    if (worst.blame != GS_BLAME_UNMET && !is_collective(worst.group))
        add_waiting(worst.group);
    return worst;
}

const gs_participant *gs_straggler_find(gs_findings *findings, gs_arena *arena,
                                        gs_participants *participants)
{
    gs_groups groups = gs_groups_compare(participants);
    charge worst = judge(&groups);
    const gs_participant *straggler = NULL;
    if (worst.blame >= GS_BLAME_CHANGING) {
        gs_finding finding = describe(arena, participants, worst);
        if (worst.blame == GS_BLAME_LATEST) {
            straggler = gs_comparison_latest(worst.group)->participant;
            name_latest(&finding, arena, worst.group);
            add_ceiling(&finding, &groups, worst.group);
        }
        GS_PUSH(*findings, finding);
    }
    gs_groups_free(&groups);
    return straggler;
}

/* It needs every rank, so the job calls gs_straggler_find. */
const gs_rule gs_rule_straggler = {"straggler", NULL, NULL};
