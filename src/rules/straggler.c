#include "rules/straggler.h"

#include "rules/finding.h"

#include <inttypes.h>
#include <stdlib.h>

/* The share of the steady time that a typical party must spend waiting. */
#define NOTABLE_WAITING 0.05
/* Ranks that keep step have periods within this share of each other. */
#define PERIOD_SPREAD 0.10
#define SMALLEST_GAIN 1.03

const char *gs_process_label(gs_arena *arena, const gs_process_summary *process)
{
    return process->rank >= 0 ? gs_arena_print(arena, "rank %" PRId64, process->rank)
                              : gs_arena_print(arena, "process %" PRId64, process->pid);
}

static const char *party_label(gs_arena *arena, const gs_parties *parties, const gs_party *party)
{
    const char *process = gs_process_label(arena, party->process);
    if (party->device < 0)
        return process;
    const char *device = gs_arena_print(arena, "GPU %" PRId64, party->device);
    bool alone = parties->at[0].process == parties->at[parties->count - 1].process;
    return alone ? device : gs_arena_print(arena, "%s of %s", device, process);
}

/* Host code counts as waiting only among ranks that keep step, and not for a timer. */
static bool keep_step(const gs_parties *parties, const gs_party *latest, int64_t slack)
{
    GS_EACH(party, *parties)
        if (llabs(party->period - latest->period) > gs_scale(latest->period, PERIOD_SPREAD))
            return false;
    return !latest->paced || slack < gs_scale(latest->period, PERIOD_SPREAD);
}

static int64_t length_of(const gs_party *party)
{
    return party->steady.end - party->steady.start;
}

/* The most that can be gained: the latest party arrives with the one before it. */
static gs_speedup ceiling_of(const gs_party *party, int64_t margin)
{
    int64_t steps = gs_max(party->iterations, 1);
    gs_speedup speedup = {.ceiling = true, .whole_window = !party->iterations, .low = 1};
    speedup.before = length_of(party) / steps;
    speedup.after = (length_of(party) - margin) / steps;
    speedup.expected = speedup.high = gs_share(speedup.before, speedup.after);
    speedup.known = speedup.expected >= SMALLEST_GAIN;
    return speedup;
}

/* GPU work for each unit of time: the median of all but one party. */
static double others_work(const gs_parties *parties, const gs_party *latest)
{
    gs_values work = {0};
    GS_EACH(party, *parties)
        if (party != latest)
            GS_PUSH(work, gs_scale(GS_SECOND, gs_share(party->work, length_of(party))));
    double share = gs_share(gs_values_quantile(&work, 0.5, 0), GS_SECOND);
    free(work.at);
    return share;
}

static void blame(gs_finding *finding, gs_arena *arena, const gs_parties *parties,
                  const gs_party *latest, const gs_comparison *comparison)
{
    const gs_arrivals *arrivals = &comparison->parties[latest - parties->at];
    double own = gs_share(latest->work, length_of(latest));
    double others = others_work(parties, latest);
    bool more_gpu_work = own - others > gs_share(arrivals->lateness, length_of(latest)) / 2;
    gs_facts *facts = &finding->facts;
    gs_facts_percent(facts, arena, "own_work", own);
    gs_facts_percent(facts, arena, "others_work", others);
    if (latest->process->host && latest->device < 0)
        gs_facts_add(facts, arena, "host", "%s", latest->process->host);
    finding->title.key = "straggler.title";
    finding->why.key = latest->totals_only        ? "straggler.why.totals"
                       : comparison->by_computing ? "straggler.why.computing"
                       : latest->collective       ? "straggler.why.collective"
                                                  : "straggler.why.host";
    finding->fix.key = more_gpu_work ? "straggler.fix.gpu" : "straggler.fix.host";
    finding->speedup = ceiling_of(latest, arrivals->margin);
    finding->saved = finding->speedup.known ? arrivals->margin : 0;
    if (latest->process->rank >= 0)
        GS_PUSH(finding->ranks, latest->process->rank);
}

static gs_finding describe(gs_arena *arena, const gs_parties *parties, const gs_party *latest,
                           const gs_comparison *comparison, int64_t lateness)
{
    const gs_meeting *meeting = comparison->longest;
    gs_finding finding = {
        .rule = "straggler",
        .call = meeting->call,
        .kernel = meeting->kernel,
        .site = meeting->site,
        .count = comparison->count,
        .affected = lateness,
        .title.key = "straggler.changing.title",
        .why.key = "straggler.changing.why",
        .fix.key = "straggler.changing.fix",
    };
    gs_facts *facts = &finding.facts;
    gs_facts_add(facts, arena, "who", "%s", party_label(arena, parties, latest));
    gs_facts_count(facts, arena, "last", comparison->parties[latest - parties->at].last_count);
    gs_facts_time(facts, arena, "each", lateness / comparison->count);
    gs_facts_percent(facts, arena, "share",
                     gs_share(gs_min(lateness, length_of(latest)), length_of(latest)));
    return finding;
}

/* By chance alone, each of n parties comes last to an n-th of the meetings, and causes an n-th of
 * the waiting. One that is late only now and then must cause nearly all of it. */
static bool stands_out(const gs_arrivals *arrivals, int64_t lateness, int64_t meetings,
                       size_t count)
{
    double beyond_chance = 0.25 + 0.9 / (double)count;
    double caused = gs_share(arrivals->lateness, lateness);
    return caused >= 0.9 ||
           (caused >= beyond_chance && gs_share(arrivals->last_count, meetings) >= beyond_chance);
}

static const gs_party *judge(gs_analysis *analysis, gs_parties *parties,
                             const gs_comparison *comparison)
{
    size_t index = gs_comparison_latest(comparison, parties->count);
    const gs_party *latest = &parties->at[index];
    const gs_arrivals *arrivals = &comparison->parties[index];
    int64_t all = 0;
    for (size_t i = 0; i < parties->count; i++)
        all += comparison->parties[i].lateness;

    bool is_straggler = stands_out(arrivals, all, comparison->count, parties->count) &&
                        gs_share(arrivals->lateness, length_of(latest)) >= NOTABLE_WAITING;
    if (!latest->collective && !(is_straggler && keep_step(parties, latest, comparison->slack)))
        return NULL;
    for (size_t i = 0; i < parties->count; i++)
        parties->at[i].waiting = comparison->parties[i].waiting;
    if (!is_straggler && gs_share(all, length_of(latest)) < NOTABLE_WAITING)
        return NULL;

    gs_finding finding = describe(&analysis->arena, parties, latest, comparison,
                                  is_straggler ? arrivals->lateness : all);
    if (is_straggler)
        blame(&finding, &analysis->arena, parties, latest, comparison);
    GS_PUSH(analysis->findings, finding);
    return is_straggler ? latest : NULL;
}

const gs_party *gs_straggler_find(gs_analysis *analysis, gs_parties *parties)
{
    if (parties->count < 2)
        return NULL;
    gs_comparison comparison = gs_parties_compare(parties);
    const gs_party *straggler = comparison.longest ? judge(analysis, parties, &comparison) : NULL;
    free(comparison.parties);
    return straggler;
}
