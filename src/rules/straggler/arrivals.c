#include "rules/straggler/arrivals.h"

#include "model/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* How the participants came and went at one occurrence. */
typedef struct {
    int64_t longest_wait;
    int64_t slack;    /* from the last arrival to the first departure */
    int64_t straying; /* from the first departure to the last */
} occurrence;

typedef GS_LIST(occurrence) occurrences;

/* Fills `waits`, with one for each side. With no common clock, all are taken to leave together. */
static occurrence measure(const gs_match *match, bool one_clock, int64_t index, gs_values *waits)
{
    gs_span arrivals = {INT64_MAX, INT64_MIN};
    gs_span departures = arrivals;
    waits->count = 0;
    GS_EACH(side, *match) {
        const gs_span *span = gs_side_span(side, index);
        int64_t offset =
            one_clock ? side->participant->origin - match->at->participant->origin : -span->end;
        int64_t arrival = span->start + offset, departure = span->end + offset;
        GS_PUSH(*waits, arrival);
        arrivals = gs_span_hull(arrivals, (gs_span){arrival, arrival});
        departures = gs_span_hull(departures, (gs_span){departure, departure});
    }
    GS_EACH(wait, *waits)
        *wait = arrivals.end - *wait;
    return (occurrence){arrivals.end - arrivals.start, departures.start - arrivals.end,
                        departures.end - departures.start};
}

static void credit(gs_arrivals *arrivals, gs_values *waits)
{
    size_t last = 0;
    for (size_t i = 0; i < waits->count; i++) {
        arrivals[i].waiting += waits->at[i];
        if (waits->at[i] < waits->at[last])
            last = i;
    }
    arrivals[last].last_count++;
    /* The last one's own wait, of 0, is the first in order, and is passed over. */
    double own = 1 / (double)waits->count;
    arrivals[last].lateness += gs_values_quantile(waits, own + (1 - own) / 2, 0);
    arrivals[last].margin += gs_values_quantile(waits, 2 * own, 0);
}

static bool all_attend(const gs_match *match, int64_t index)
{
    GS_EACH(side, *match)
        if (!gs_side_attends(side, index))
            return false;
    return true;
}

/* Spans that were not kept are taken to be like those that were. */
static void extrapolate(gs_comparison *result, const gs_barrier *barrier)
{
    double factor = gs_share(barrier->count, (int64_t)barrier->spans.count);
    result->count = gs_scale(result->count, factor);
    GS_EACH(one, result->arrivals)
        *one = (gs_arrivals){one->participant, gs_scale(one->last_count, factor),
                             gs_scale(one->lateness, factor), gs_scale(one->margin, factor),
                             gs_scale(one->waiting, factor)};
}

static int64_t median_wait(const occurrence *first, size_t count)
{
    gs_values waits = {0};
    for (size_t i = 0; i < count; i++)
        GS_PUSH(waits, first[i].longest_wait);
    int64_t median = gs_values_quantile(&waits, GS_MOST, 0);
    free(waits.at);
    return median;
}

/* Nobody leaves a barrier before the last has come. Host work after it can hide that they leave
 * together; then they must at least stay the same way apart, as ranks that merely run side by side
 * do not. */
static bool is_barrier(const occurrences *all, int64_t period)
{
    int64_t broken = 0;
    int64_t waiting = 0;
    int64_t straying = 0;
    GS_EACH(one, *all) {
        broken += one->slack < 0;
        waiting += one->longest_wait;
        straying += one->straying;
    }
    if (gs_exceeds(broken, GS_NOTABLE, (int64_t)all->count))
        return false;
    if (!gs_exceeds(straying, GS_MOST, waiting))
        return true;
    size_t part = all->count / GS_SEVERAL;
    int64_t early = median_wait(all->at, part);
    int64_t late = median_wait(all->at + all->count - part, part);
    return period > 0 && gs_reaches(gs_min(early, late), GS_NOTABLE, period) &&
           !gs_exceeds(llabs(early - late), GS_MUCH, gs_max(early, late));
}

static void compare_times(gs_comparison *result, const gs_match *match)
{
    const gs_side *first = match->at;
    gs_values waits = {0}, slacks = {0};
    occurrences all = {0};
    for (int64_t i = 0; gs_side_span(first, i); i++) {
        if (!all_attend(match, i))
            continue;
        occurrence one = measure(match, result->one_clock, i, &waits);
        GS_PUSH(all, one);
        GS_PUSH(slacks, one.slack);
        credit(result->arrivals.at, &waits);
    }
    result->slack = gs_values_quantile(&slacks, GS_MOST, 0);
    result->count = (int64_t)all.count;
    extrapolate(result, first->barrier);
    if (result->count >= GS_SEVERAL && is_barrier(&all, first->participant->period))
        result->longest = first->barrier;
    free(waits.at);
    free(slacks.at);
    free(all.at);
}

/* The side at whichever extreme lies further from the mean. */
static const gs_side *odd_one_out(const gs_match *match)
{
    const gs_side *least = match->at, *most = least;
    double sum = 0;
    GS_EACH(side, *match) {
        least = side->barrier->computing < least->barrier->computing ? side : least;
        most = side->barrier->computing > most->barrier->computing ? side : most;
        sum += side->barrier->computing;
    }
    if (match->count < GS_SEVERAL || least->barrier->computing < 0)
        return NULL;
    double middle = (least->barrier->computing + most->barrier->computing) / 2;
    return sum / (double)match->count > middle ? least : most;
}

/* Where the work and the wait lie between the same two calls, all ranks' times are alike. But the
 * one that works uses its processor unlike all those that wait, whether they spin or sleep. */
static void compare_computing(gs_comparison *result, const gs_match *match)
{
    const gs_side *odd = odd_one_out(match);
    if (!odd)
        return;
    double unlike = 1;
    GS_EACH(side, *match)
        if (side != odd)
            unlike = fmin(unlike, fabs(side->barrier->computing - odd->barrier->computing));
    if (unlike < GS_MUCH)
        return;
    int64_t waiting = gs_scale(result->slack * result->count, unlike);
    GS_EACH(one, result->arrivals)
        *one = one->participant == odd->participant
                   ? (gs_arrivals){one->participant, result->count, waiting, waiting, 0}
                   : (gs_arrivals){one->participant, .waiting = waiting};
    result->longest = odd->barrier;
    result->by_computing = true;
    result->slack = 0;
}

const gs_arrivals *gs_comparison_latest(const gs_comparison *comparison)
{
    const gs_arrivals *latest = comparison->arrivals.at;
    GS_EACH(one, comparison->arrivals)
        if (one->lateness > latest->lateness)
            latest = one;
    return latest;
}

gs_comparison gs_match_compare(const gs_match *match)
{
    const gs_participant *first = match->at->participant;
    gs_comparison result = {.one_clock = !first->collective};
    result.arrivals.at = gs_alloc(match->count, sizeof *result.arrivals.at);
    result.arrivals.count = result.arrivals.capacity = match->count;
    for (size_t i = 0; i < match->count; i++) {
        result.arrivals.at[i].participant = match->at[i].participant;
        result.one_clock &= gs_participants_share_clock(first, match->at[i].participant);
    }
    compare_times(&result, match);
    if (!first->collective && result.count >= GS_SEVERAL &&
        !gs_reaches(gs_comparison_latest(&result)->lateness, GS_NOTABLE,
                    result.slack * result.count))
        compare_computing(&result, match);
    return result;
}
