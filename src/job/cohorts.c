#include "job/cohorts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How far apart the clocks of traces that name no host, as other profilers' do, may be. */
#define UNNAMED_HOSTS_SKEW (5.0 * GS_SECOND)

typedef struct {
    gs_participant participant;
    gs_presence presence;
    size_t index, cohort;
} entrant;

/* Ordered from worst to best. */
typedef enum {
    EXCLUDED,
    POSSIBLE,
    SIMULTANEOUS,
} fit;

/* A report of several processes has the window of only one of them. */
gs_presence gs_presence_of(const gs_analysis *analysis, const gs_process_summary *process)
{
    double end = (double)gs_max(process->origin, analysis->origin) + (double)analysis->window.end;
    return (gs_presence){(double)process->origin, end, analysis->wall_clock};
}

static double possible_skew(const gs_process_summary *a, const gs_process_summary *b)
{
    if (a->host && b->host)
        return strcmp(a->host, b->host) == 0 ? 0 : INFINITY;
    return a->pid == b->pid && a->rank == b->rank ? 0 : UNNAMED_HOSTS_SKEW;
}

static fit fit_of(const entrant *one, const entrant *other)
{
    const gs_process_summary *a = one->participant.process, *b = other->participant.process;
    if (a == b)
        return SIMULTANEOUS;
    /* They are never compared, so a helper that inherited a rank's number cannot displace it. */
    if (one->participant.collective != other->participant.collective)
        return POSSIBLE;
    if (a->rank >= 0 && a->rank == b->rank)
        return EXCLUDED;
    double gap = fmax(one->presence.start, other->presence.start) -
                 fmin(one->presence.end, other->presence.end);
    if (gap <= 0)
        return SIMULTANEOUS;
    bool comparable = one->presence.wall_clock && other->presence.wall_clock;
    return comparable && gap > possible_skew(a, b) ? EXCLUDED : POSSIBLE;
}

static size_t best_fit(const fit *fits, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i <= count; i++)
        if (fits[i] > fits[best])
            best = i;
    return best;
}

static void exclude_for_companions(fit *fits, const entrant *first, const entrant *next,
                                   const entrant *end)
{
    for (const entrant *companion = next + 1; companion < end; companion++) {
        if (fit_of(next, companion) != SIMULTANEOUS)
            continue;
        for (const entrant *other = first; other < next; other++)
            if (fit_of(companion, other) == EXCLUDED)
                fits[other->cohort] = EXCLUDED;
    }
}

/* The first of `count` cohorts that ran at its time; else, as clocks may disagree, the first that
 * has room for it and for those that ran with it; else a new one. Those before `next` have their
 * cohorts. */
static size_t choose_cohort(const entrant *first, const entrant *next, const entrant *end,
                            size_t count)
{
    fit *fits = gs_alloc(count + 1, sizeof *fits);
    for (size_t i = 0; i <= count; i++)
        fits[i] = POSSIBLE;
    for (const entrant *other = first; other < next; other++) {
        fit own = fit_of(next, other);
        if (fits[other->cohort] != EXCLUDED && own != POSSIBLE)
            fits[other->cohort] = own;
    }
    if (fits[best_fit(fits, count)] != SIMULTANEOUS)
        exclude_for_companions(fits, first, next, end);
    size_t best = best_fit(fits, count);
    free(fits);
    return best;
}

static int by_start(const void *a, const void *b)
{
    const entrant *left = a;
    const entrant *right = b;
    int order = GS_ORDER(left->presence.start, right->presence.start);
    return order ? order : GS_ORDER(left->index, right->index);
}

static int by_cohort(const void *a, const void *b)
{
    const entrant *left = a;
    const entrant *right = b;
    int order = GS_ORDER(left->cohort, right->cohort);
    return order ? order : GS_ORDER(left->index, right->index);
}

gs_cohorts gs_cohorts_form(gs_participants *participants, const gs_presence *presences)
{
    entrant *all = gs_alloc(participants->count, sizeof *all);
    for (size_t i = 0; i < participants->count; i++)
        all[i] = (entrant){participants->at[i], presences[i], i, 0};
    gs_sort(all, participants->count, sizeof *all, by_start);
    for (size_t i = 0, count = 0; i < participants->count; i++) {
        all[i].cohort = choose_cohort(all, &all[i], all + participants->count, count);
        count += all[i].cohort == count;
    }
    gs_sort(all, participants->count, sizeof *all, by_cohort);
    gs_cohorts cohorts = {0};
    for (size_t i = 0; i < participants->count; i++) {
        participants->at[i] = all[i].participant;
        if (all[i].cohort >= cohorts.count)
            GS_PUSH(cohorts, (gs_participants){.at = &participants->at[i]});
        cohorts.at[cohorts.count - 1].count++;
    }
    free(all);
    return cohorts;
}
