/* Matches the participants' barriers and works out who waited for whom.
 *
 * A collective ends for all at once, so each rank waited for as long as its kernel ran beyond the
 * shortest. That needs no common clock. Host code is compared in the same way across hosts; on one
 * host, the arrival times themselves are. */
#include "rules/straggler/straggler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_BARRIERS = 3
};

/* Where ranks do not leave together, the share of their period by which they must be apart. */
#define CLEARLY_APART 0.15
/* The difference in the share of host code spent computing that sets a rank apart. */
#define CLEARLY_UNLIKE 0.3

/* One participant's side of a barrier: its span `i + shift` matches the first participant's span
 * `i`. */
typedef struct {
    const gs_participant *participant;
    const gs_barrier *barrier;
    int64_t shift;
    int64_t wait; /* at the occurrence in hand */
} side;

typedef struct {
    GS_LIST(side) sides;
    bool one_clock;
} barrier_group;

static const gs_span *span_at(const side *one, int64_t index)
{
    index += one->shift;
    return index >= 0 && (size_t)index < one->barrier->spans.count ? &one->barrier->spans.at[index]
                                                                   : NULL;
}

/* How the participants came and went at one occurrence. */
typedef struct {
    int64_t longest_wait;
    int64_t slack;    /* from the last arrival to the first departure */
    int64_t straying; /* from the first departure to the last */
} occurrence;

/* Fills each side's `wait`. With no common clock, all are taken to leave together. */
static occurrence measure(barrier_group *group, int64_t index)
{
    gs_span arrivals = {INT64_MAX, INT64_MIN};
    gs_span departures = arrivals;
    GS_EACH(one, group->sides) {
        const gs_span *span = span_at(one, index);
        int64_t offset = group->one_clock
                             ? one->participant->origin - group->sides.at->participant->origin
                             : -span->end;
        one->wait = span->start + offset;
        arrivals = gs_span_hull(arrivals, (gs_span){one->wait, one->wait});
        departures = gs_span_hull(departures, (gs_span){span->end + offset, span->end + offset});
    }
    GS_EACH(one, group->sides)
        one->wait = arrivals.end - one->wait;
    return (occurrence){arrivals.end - arrivals.start, departures.start - arrivals.end,
                        departures.end - departures.start};
}

static void credit(const barrier_group *group, const gs_participants *participants,
                   gs_values *waits, gs_arrivals *arrivals)
{
    const side *last = group->sides.at;
    waits->count = 0;
    GS_EACH(one, group->sides) {
        arrivals[one->participant - participants->at].waiting += one->wait;
        GS_PUSH(*waits, one->wait);
        if (one->wait < last->wait)
            last = one;
    }
    gs_arrivals *own = &arrivals[last->participant - participants->at];
    own->last_count++;
    own->lateness += gs_values_quantile(waits, 0.51, 0);
    own->margin += gs_values_quantile(waits, 1.5 / (double)waits->count, 0);
}

static bool all_attend(const barrier_group *group, int64_t index)
{
    GS_EACH(one, group->sides)
        if (!span_at(one, index) || span_at(one, index)->end < one->participant->steady.start)
            return false;
    return true;
}

/* Spans that were not kept are taken to be like those that were. */
static void extrapolate(gs_comparison *result, size_t count, const gs_barrier *barrier)
{
    double factor = gs_share(barrier->count, (int64_t)barrier->spans.count);
    result->count = gs_scale(result->count, factor);
    for (gs_arrivals *one = result->participants; one < result->participants + count; one++)
        *one = (gs_arrivals){gs_scale(one->last_count, factor), gs_scale(one->lateness, factor),
                             gs_scale(one->margin, factor), gs_scale(one->waiting, factor)};
}

typedef GS_LIST(occurrence) occurrences;

static int64_t median_wait(const occurrence *first, size_t count)
{
    gs_values waits = {0};
    for (size_t i = 0; i < count; i++)
        GS_PUSH(waits, first[i].longest_wait);
    int64_t median = gs_values_quantile(&waits, 0.5, 0);
    free(waits.at);
    return median;
}

/* Nobody leaves a barrier before the last has come. Host work after it can hide that they leave
 * together; then they must at least stay the same way apart, as ranks that merely run side by side
 * do not. */
static bool is_barrier(const occurrences *all, int64_t period)
{
    size_t broken = 0;
    int64_t waiting = 0;
    int64_t straying = 0;
    GS_EACH(one, *all) {
        broken += one->slack < 0;
        waiting += one->longest_wait;
        straying += one->straying;
    }
    if (broken > all->count / 10)
        return false;
    if (straying <= waiting / 2)
        return true;
    size_t third = all->count / 3;
    int64_t early = median_wait(all->at, third);
    int64_t late = median_wait(all->at + all->count - third, third);
    return gs_share(gs_min(early, late), period) >= CLEARLY_APART &&
           llabs(early - late) <= gs_max(early, late) / 4;
}

static gs_comparison compare_group(barrier_group *group, const gs_participants *participants)
{
    const side *first = group->sides.at;
    gs_comparison result = {.participants =
                                gs_alloc(participants->count, sizeof *result.participants)};
    GS_EACH(other, group->sides)
        if (other != first && !first->participant->totals_only)
            other->shift = gs_barriers_align(first->barrier, other->barrier,
                                             (double)first->participant->origin -
                                                 (double)other->participant->origin);
    gs_values scratch = {0};
    occurrences all = {0};
    for (int64_t i = 0; span_at(first, i); i++) {
        if (all_attend(group, i)) {
            GS_PUSH(all, measure(group, i));
            credit(group, participants, &scratch, result.participants);
        }
    }
    scratch.count = 0;
    GS_EACH(one, all)
        GS_PUSH(scratch, one->slack);
    result.slack = gs_values_quantile(&scratch, 0.5, 0);
    result.count = (int64_t)all.count;
    extrapolate(&result, participants->count, first->barrier);
    if (result.count >= MIN_BARRIERS && is_barrier(&all, first->participant->period))
        result.longest = first->barrier;
    free(scratch.at);
    free(all.at);
    return result;
}

/* Where the work and the wait lie between the same two calls, all ranks' times are alike. But the
 * one that works uses its processor unlike all those that wait, whether they spin or sleep. */
static void compare_computing(gs_comparison *result, const barrier_group *group,
                              const gs_participants *participants)
{
    const side *least = group->sides.at;
    const side *most = least;
    double sum = 0;
    GS_EACH(one, group->sides) {
        least = one->barrier->computing < least->barrier->computing ? one : least;
        most = one->barrier->computing > most->barrier->computing ? one : most;
        sum += one->barrier->computing;
    }
    double middle = (least->barrier->computing + most->barrier->computing) / 2;
    const side *odd = sum / (double)group->sides.count > middle ? least : most;
    double unlike = 1;
    GS_EACH(one, group->sides)
        if (one != odd)
            unlike = fmin(unlike, fabs(one->barrier->computing - odd->barrier->computing));
    if (group->sides.count < 3 || least->barrier->computing < 0 || unlike < CLEARLY_UNLIKE)
        return;
    int64_t waiting = gs_scale(result->slack * result->count, unlike);
    GS_EACH(one, group->sides)
        result->participants[one->participant - participants->at] =
            one == odd ? (gs_arrivals){result->count, waiting, waiting, 0}
                       : (gs_arrivals){.waiting = waiting};
    result->longest = odd->barrier;
    result->by_computing = true;
    result->slack = 0;
}

static bool share_clock(const gs_participant *a, const gs_participant *b)
{
    const char *host = a->process->host;
    return !a->collective && !a->totals_only && host && b->process->host &&
           strcmp(host, b->process->host) == 0 && llabs(a->origin - b->origin) < GS_TIME_LIMIT;
}

typedef GS_LIST(barrier_group) barrier_groups;

static barrier_groups group_barriers(const gs_participants *participants, bool collective)
{
    barrier_groups groups = {0};
    gs_map numbers = {0};
    GS_EACH(participant, *participants) {
        GS_EACH(barrier, participant->barriers) {
            if (participant->collective != collective || !barrier->spans.count)
                continue;
            uint32_t number = gs_map_number(&numbers, barrier->key);
            if (number >= groups.count)
                GS_PUSH(groups, (barrier_group){.one_clock = true});
            barrier_group *group = &groups.at[number];
            GS_PUSH(group->sides, (side){participant, barrier, 0, 0});
            group->one_clock &= share_clock(group->sides.at->participant, participant);
        }
    }
    gs_map_free(&numbers);
    return groups;
}

size_t gs_comparison_latest(const gs_comparison *comparison, size_t count)
{
    size_t latest = 0;
    for (size_t i = 1; i < count; i++)
        if (comparison->participants[i].lateness > comparison->participants[latest].lateness)
            latest = i;
    return latest;
}

static void add_up(gs_comparison *sum, const gs_comparison *part, size_t count)
{
    sum->count += part->count;
    for (size_t i = 0; i < count; i++) {
        sum->participants[i].last_count += part->participants[i].last_count;
        sum->participants[i].lateness += part->participants[i].lateness;
        sum->participants[i].margin += part->participants[i].margin;
        sum->participants[i].waiting += part->participants[i].waiting;
    }
}

static int64_t worst_lateness(const gs_comparison *comparison, size_t count)
{
    return comparison->participants[gs_comparison_latest(comparison, count)].lateness;
}

static gs_comparison compare_collectives(barrier_groups *groups,
                                         const gs_participants *participants)
{
    gs_comparison sum = {.participants = gs_alloc(participants->count, sizeof *sum.participants)};
    int64_t most = -1;
    GS_EACH(group, *groups) {
        if (group->sides.count < 2)
            continue;
        gs_comparison part = compare_group(group, participants);
        if (part.longest)
            add_up(&sum, &part, participants->count);
        if (part.longest && worst_lateness(&part, participants->count) > most) {
            most = worst_lateness(&part, participants->count);
            sum.longest = part.longest;
        }
        free(part.participants);
    }
    return sum;
}

/* Only the stretch with most waiting counts: in the others, a longer time is work. Two participants
 * on two clocks, each longer in a different stretch, leave it open which of them waits. */
static gs_comparison compare_host_code(barrier_groups *groups, const gs_participants *participants)
{
    size_t count = participants->count;
    gs_comparison best = {.participants = gs_alloc(count, sizeof *best.participants)};
    int64_t rival = 0;
    GS_EACH(group, *groups) {
        if (count < 2 || group->sides.count < count)
            continue;
        gs_comparison part = compare_group(group, participants);
        if (part.count >= MIN_BARRIERS &&
            worst_lateness(&part, count) < part.slack * part.count / 10)
            compare_computing(&part, group, participants);
        if (part.longest && worst_lateness(&part, count) > worst_lateness(&best, count)) {
            gs_comparison beaten = best;
            best = part;
            part = beaten;
        }
        if (part.longest && !group->one_clock)
            rival = gs_max(rival, worst_lateness(&part, count));
        free(part.participants);
    }
    if (count == 2 && rival > worst_lateness(&best, count) / 2)
        best.longest = NULL;
    return best;
}

gs_comparison gs_participants_compare(const gs_participants *participants)
{
    bool collective = false;
    GS_EACH(participant, *participants)
        collective |= participant->collective;
    barrier_groups groups = group_barriers(participants, collective);
    gs_comparison result = collective ? compare_collectives(&groups, participants)
                                      : compare_host_code(&groups, participants);
    GS_EACH(group, groups)
        free(group->sides.at);
    free(groups.at);
    return result;
}
