#include "rules/straggler/straggler.h"

#include "findings/finding.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The share of the steady time that a typical participant must spend waiting. */
#define NOTABLE_WAITING 0.05
/* Ranks that keep step have periods within this share of each other. */
#define PERIOD_SPREAD 0.10
#define SMALLEST_GAIN 1.03

const char *gs_process_label(gs_arena *arena, const gs_process_summary *process)
{
    return process->rank >= 0 ? gs_arena_print(arena, "rank %" PRId64, process->rank)
                              : gs_arena_print(arena, "process %" PRId64, process->pid);
}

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

/* Host code counts as waiting only among ranks that keep step, and not for a timer. */
static bool keep_step(const gs_participants *participants, const gs_participant *latest,
                      int64_t slack)
{
    GS_EACH(participant, *participants)
        if (llabs(participant->period - latest->period) > gs_scale(latest->period, PERIOD_SPREAD))
            return false;
    return !latest->paced || slack < gs_scale(latest->period, PERIOD_SPREAD);
}

static int64_t length_of(const gs_participant *participant)
{
    return participant->steady.end - participant->steady.start;
}

gs_speedup gs_participant_ceiling(const gs_participant *participant, int64_t saved)
{
    int64_t steps = gs_max(participant->iterations, 1);
    gs_speedup speedup = {.ceiling = true, .whole_window = !participant->iterations, .low = 1};
    speedup.before = length_of(participant) / steps;
    speedup.after = (length_of(participant) - saved) / steps;
    speedup.expected = speedup.high = gs_share(speedup.before, speedup.after);
    speedup.known = speedup.expected >= SMALLEST_GAIN;
    return speedup;
}

static double work_share(const gs_participant *participant)
{
    return gs_share(participant->work, length_of(participant));
}

static double queued_share(const gs_participant *participant)
{
    return gs_share(participant->queued, length_of(participant));
}

/* The median share of all participants but one. */
static double typical(const gs_participants *participants, const gs_participant *apart,
                      double (*share)(const gs_participant *))
{
    gs_values shares = {0};
    GS_EACH(participant, *participants)
        if (participant != apart)
            GS_PUSH(shares, gs_scale(GS_SECOND, fmin(share(participant), 1)));
    double median = gs_share(gs_values_quantile(&shares, 0.5, 0), GS_SECOND);
    free(shares.at);
    return median;
}

/* Whether the participant has so much more of something than the others that it explains its
 * lateness. */
static bool explains(const gs_participants *participants, const gs_participant *participant,
                     int64_t lateness, double (*share)(const gs_participant *))
{
    return share(participant) - typical(participants, participant, share) >
           gs_share(lateness, length_of(participant)) / 2;
}

static void blame(gs_finding *finding, gs_arena *arena, const gs_participants *participants,
                  const gs_participant *latest, const gs_comparison *comparison)
{
    const gs_arrivals *arrivals = &comparison->participants[latest - participants->at];
    gs_facts *facts = &finding->facts;
    gs_facts_percent(facts, arena, "own_work", work_share(latest));
    gs_facts_percent(facts, arena, "others_work", typical(participants, latest, work_share));
    if (latest->process->host && latest->device < 0)
        gs_facts_add(facts, arena, "host", "%s", latest->process->host);
    finding->title.key = "straggler.title";
    finding->why.key = latest->totals_only        ? "straggler.why.totals"
                       : comparison->by_computing ? "straggler.why.computing"
                       : latest->collective       ? "straggler.why.collective"
                                                  : "straggler.why.host";
    finding->fix.key = !explains(participants, latest, arrivals->lateness, work_share)
                           ? "straggler.fix.host"
                       : latest->shares_gpu ? "straggler.fix.shared-gpu"
                                            : "straggler.fix.gpu";
    /* At best it arrives with the one before it. Work that moves to other ranks of the same GPU
     * fills only that GPU's idle time. */
    int64_t margin = latest->shares_gpu ? gs_min(arrivals->margin, latest->room) : arrivals->margin;
    /* Collectives that overlap computing each see the same lateness, but the others' work remains.
     */
    margin =
        gs_min(margin, gs_scale(length_of(latest), 1 - typical(participants, latest, work_share)));
    finding->speedup = gs_participant_ceiling(latest, margin);
    finding->saved = finding->speedup.known ? margin : 0;
    if (latest->process->rank >= 0)
        GS_PUSH(finding->ranks, latest->process->rank);
}

static gs_finding describe(gs_arena *arena, const gs_participants *participants,
                           const gs_participant *latest, const gs_comparison *comparison,
                           int64_t lateness)
{
    const gs_barrier *barrier = comparison->longest;
    gs_finding finding = {
        .rule = "straggler",
        .call = barrier->call,
        .kernel = barrier->kernel,
        .site = barrier->site,
        .count = comparison->count,
        .affected = lateness,
        .title.key = "straggler.changing.title",
        .why.key = "straggler.changing.why",
        .fix.key = "straggler.changing.fix",
    };
    gs_facts *facts = &finding.facts;
    gs_facts_add(facts, arena, "who", "%s", participant_label(arena, participants, latest));
    gs_facts_count(facts, arena, "last",
                   comparison->participants[latest - participants->at].last_count);
    gs_facts_time(facts, arena, "each", lateness / comparison->count);
    gs_facts_percent(facts, arena, "share",
                     gs_share(gs_min(lateness, length_of(latest)), length_of(latest)));
    return finding;
}

/* By chance alone, each of n participants comes last to an n-th of the barriers, and causes an n-th
 * of the waiting. One that is late only now and then must cause nearly all of it. */
static bool stands_out(const gs_arrivals *arrivals, int64_t lateness, int64_t barriers,
                       size_t count)
{
    double beyond_chance = 0.25 + 0.9 / (double)count;
    double caused = gs_share(arrivals->lateness, lateness);
    return caused >= 0.9 ||
           (caused >= beyond_chance && gs_share(arrivals->last_count, barriers) >= beyond_chance);
}

static const gs_participant *judge(gs_analysis *analysis, gs_participants *participants,
                                   const gs_comparison *comparison)
{
    size_t index = gs_comparison_latest(comparison, participants->count);
    const gs_participant *latest = &participants->at[index];
    const gs_arrivals *arrivals = &comparison->participants[index];
    int64_t all = 0;
    for (size_t i = 0; i < participants->count; i++)
        all += comparison->participants[i].lateness;

    if (!latest->collective && !keep_step(participants, latest, comparison->slack))
        return NULL;
    bool is_straggler = stands_out(arrivals, all, comparison->count, participants->count) &&
                        gs_share(arrivals->lateness, length_of(latest)) >= NOTABLE_WAITING;
    /* On a shared GPU, someone's turn has to come last. */
    bool takes_turns = explains(participants, latest, arrivals->lateness, queued_share);
    for (size_t i = 0; i < participants->count; i++)
        if (latest->collective || is_straggler || takes_turns)
            participants->at[i].waiting = comparison->participants[i].waiting;
    if (takes_turns || (!latest->collective && !is_straggler))
        return NULL;
    if (!is_straggler && gs_share(all, length_of(latest)) < NOTABLE_WAITING)
        return NULL;

    gs_finding finding = describe(&analysis->arena, participants, latest, comparison,
                                  is_straggler ? arrivals->lateness : all);
    if (is_straggler)
        blame(&finding, &analysis->arena, participants, latest, comparison);
    GS_PUSH(analysis->findings, finding);
    return is_straggler ? latest : NULL;
}

const gs_participant *gs_straggler_find(gs_analysis *analysis, gs_participants *participants)
{
    if (participants->count < 2)
        return NULL;
    gs_comparison comparison = gs_participants_compare(participants);
    const gs_participant *straggler =
        comparison.longest ? judge(analysis, participants, &comparison) : NULL;
    free(comparison.participants);
    return straggler;
}
