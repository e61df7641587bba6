/* Matches the parties' meetings and works out who waited for whom.
 *
 * A collective ends for all at once, so each rank waited for as long as its kernel ran beyond the
 * shortest. That needs no common clock. Host code is compared in the same way across hosts; on one
 * host, the arrival times themselves are. */
#include "rules/straggler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHIFTS = 8,      /* tried on either side, where traces are cut at different collectives */
    INTERVALS = 512, /* compared for each */
    MIN_MEETINGS = 3,
};

/* One party's side of a meeting: its span `i + shift` matches the first party's span `i`. */
typedef struct {
    const gs_party *party;
    const gs_meeting *meeting;
    int64_t shift;
    int64_t wait; /* at the occurrence in hand */
} side;

typedef struct {
    GS_LIST(side) sides;
    bool one_clock;
} meeting_group;

static const gs_span *span_at(const side *one, int64_t index)
{
    index += one->shift;
    return index >= 0 && (size_t)index < one->meeting->spans.count ? &one->meeting->spans.at[index]
                                                                   : NULL;
}

/* How unlike the times between successive ends are, on average. */
static double mismatch(const side *first, const side *other)
{
    int64_t begin = gs_max(0, -other->shift);
    double sum = 0;
    int64_t i = begin;
    for (; i < begin + INTERVALS && span_at(first, i + 1) && span_at(other, i + 1); i++)
        sum += (double)llabs((span_at(first, i + 1)->end - span_at(first, i)->end) -
                             (span_at(other, i + 1)->end - span_at(other, i)->end));
    return i - begin >= MIN_MEETINGS ? sum / (double)(i - begin) : INFINITY;
}

/* The shift that the clocks suggest. They may be off, so it is only a starting point. */
static int64_t shift_by_clock(const side *first, const side *other)
{
    size_t middle = first->meeting->spans.count / 2;
    double time = (double)(first->party->origin - other->party->origin) +
                  (double)first->meeting->spans.at[middle].end;
    const gs_spans *spans = &other->meeting->spans;
    size_t nearest = 0;
    for (size_t i = 1; i < spans->count; i++)
        if (fabs((double)spans->at[i].end - time) < fabs((double)spans->at[nearest].end - time))
            nearest = i;
    return (int64_t)nearest - (int64_t)middle;
}

static void align(const side *first, side *other)
{
    if (first->party->totals_only)
        return;
    int64_t around = shift_by_clock(first, other);
    other->shift = first->meeting->count == other->meeting->count ? 0 : around;
    double to_beat = mismatch(first, other) / 2;
    side trial = *other;
    for (int64_t i = 0; i < 2 * (2 * SHIFTS + 1); i++) {
        int64_t step = i / 2;
        trial.shift = (i % 2 ? around : 0) + (step % 2 ? (step + 1) / 2 : -step / 2);
        double cost = mismatch(first, &trial);
        if (cost < to_beat) {
            to_beat = cost / 2;
            other->shift = trial.shift;
        }
    }
}

/* Fills each side's `wait`. Returns false where someone left before the last had arrived. */
static bool measure(meeting_group *group, int64_t index)
{
    int64_t origin = group->sides.at->party->origin;
    int64_t least = INT64_MAX;
    int64_t first_end = INT64_MAX;
    GS_EACH(one, group->sides) {
        const gs_span *span = span_at(one, index);
        int64_t offset = group->one_clock ? one->party->origin - origin : 0;
        one->wait = group->one_clock ? -(span->start + offset) : span->end - span->start;
        least = gs_min(least, one->wait);
        first_end = gs_min(first_end, span->end + offset);
    }
    GS_EACH(one, group->sides)
        one->wait -= least;
    return !group->one_clock || first_end >= -least;
}

static void credit(const meeting_group *group, const gs_parties *parties, gs_values *waits,
                   gs_arrivals *arrivals)
{
    const side *last = group->sides.at;
    waits->count = 0;
    GS_EACH(one, group->sides) {
        arrivals[one->party - parties->at].waiting += one->wait;
        GS_PUSH(*waits, one->wait);
        if (one->wait < last->wait)
            last = one;
    }
    gs_arrivals *own = &arrivals[last->party - parties->at];
    own->last_count++;
    own->lateness += gs_values_quantile(waits, 0.51, 0);
    own->margin += gs_values_quantile(waits, 1.5 / (double)waits->count, 0);
}

static bool all_attend(const meeting_group *group, int64_t index)
{
    GS_EACH(one, group->sides)
        if (!span_at(one, index) || span_at(one, index)->end < one->party->steady.start)
            return false;
    return true;
}

/* Spans that were not kept are taken to be like those that were. */
static void extrapolate(gs_comparison *result, size_t count, const gs_meeting *meeting)
{
    double factor = gs_share(meeting->count, (int64_t)meeting->spans.count);
    result->count = gs_scale(result->count, factor);
    for (gs_arrivals *one = result->parties; one < result->parties + count; one++)
        *one = (gs_arrivals){gs_scale(one->last_count, factor), gs_scale(one->lateness, factor),
                             gs_scale(one->margin, factor), gs_scale(one->waiting, factor)};
}

static gs_comparison compare_group(meeting_group *group, const gs_parties *parties)
{
    const side *first = group->sides.at;
    gs_comparison result = {.parties = gs_alloc(parties->count, sizeof *result.parties)};
    for (size_t i = 1; i < group->sides.count; i++)
        align(first, &group->sides.at[i]);
    gs_values waits = {0};
    int64_t broken = 0;
    for (int64_t i = 0; span_at(first, i); i++) {
        if (!all_attend(group, i))
            continue;
        if (measure(group, i)) {
            credit(group, parties, &waits, result.parties);
            result.count++;
        } else {
            broken++;
        }
    }
    free(waits.at);
    extrapolate(&result, parties->count, first->meeting);
    if (result.count >= MIN_MEETINGS && broken <= result.count / 10)
        result.longest = first->meeting;
    return result;
}

static bool share_clock(const gs_party *a, const gs_party *b)
{
    const char *host = a->process->host;
    return !a->collective && !a->totals_only && host && b->process->host &&
           strcmp(host, b->process->host) == 0 && llabs(a->origin - b->origin) < GS_TIME_LIMIT;
}

typedef GS_LIST(meeting_group) meeting_groups;

static meeting_groups group_meetings(const gs_parties *parties, bool collective)
{
    meeting_groups groups = {0};
    gs_map numbers = {0};
    GS_EACH(party, *parties) {
        GS_EACH(meeting, party->meetings) {
            if (party->collective != collective || !meeting->spans.count)
                continue;
            uint32_t number = gs_map_number(&numbers, meeting->key);
            if (number == groups.count)
                GS_PUSH(groups, (meeting_group){.one_clock = true});
            meeting_group *group = &groups.at[number];
            GS_PUSH(group->sides, (side){party, meeting, 0, 0});
            group->one_clock &= share_clock(group->sides.at->party, party);
        }
    }
    gs_map_free(&numbers);
    return groups;
}

size_t gs_comparison_latest(const gs_comparison *comparison, size_t count)
{
    size_t latest = 0;
    for (size_t i = 1; i < count; i++)
        if (comparison->parties[i].lateness > comparison->parties[latest].lateness)
            latest = i;
    return latest;
}

static void add_up(gs_comparison *sum, const gs_comparison *part, size_t count)
{
    sum->count += part->count;
    for (size_t i = 0; i < count; i++) {
        sum->parties[i].last_count += part->parties[i].last_count;
        sum->parties[i].lateness += part->parties[i].lateness;
        sum->parties[i].margin += part->parties[i].margin;
        sum->parties[i].waiting += part->parties[i].waiting;
    }
}

static int64_t worst_lateness(const gs_comparison *comparison, size_t count)
{
    return comparison->parties[gs_comparison_latest(comparison, count)].lateness;
}

static gs_comparison compare_collectives(meeting_groups *groups, const gs_parties *parties)
{
    gs_comparison sum = {.parties = gs_alloc(parties->count, sizeof *sum.parties)};
    int64_t most = -1;
    GS_EACH(group, *groups) {
        if (group->sides.count < 2)
            continue;
        gs_comparison part = compare_group(group, parties);
        if (part.longest)
            add_up(&sum, &part, parties->count);
        if (part.longest && worst_lateness(&part, parties->count) > most) {
            most = worst_lateness(&part, parties->count);
            sum.longest = part.longest;
        }
        free(part.parties);
    }
    return sum;
}

/* Only the stretch with most waiting counts: in the others, a longer time is work. Two parties on
 * two clocks, each longer in a different stretch, leave it open which of them waits. */
static gs_comparison compare_host_code(meeting_groups *groups, const gs_parties *parties)
{
    size_t count = parties->count;
    gs_comparison best = {.parties = gs_alloc(count, sizeof *best.parties)};
    int64_t rival = 0;
    GS_EACH(group, *groups) {
        if (count < 2 || group->sides.count < count)
            continue;
        gs_comparison part = compare_group(group, parties);
        if (part.longest && worst_lateness(&part, count) > worst_lateness(&best, count)) {
            gs_comparison beaten = best;
            best = part;
            part = beaten;
        }
        if (part.longest && !group->one_clock)
            rival = gs_max(rival, worst_lateness(&part, count));
        free(part.parties);
    }
    if (count == 2 && rival > worst_lateness(&best, count) / 2)
        best.longest = NULL;
    return best;
}

gs_comparison gs_parties_compare(const gs_parties *parties)
{
    bool collective = false;
    GS_EACH(party, *parties)
        collective |= party->collective;
    meeting_groups groups = group_meetings(parties, collective);
    gs_comparison result =
        collective ? compare_collectives(&groups, parties) : compare_host_code(&groups, parties);
    GS_EACH(group, groups)
        free(group->sides.at);
    free(groups.at);
    return result;
}
