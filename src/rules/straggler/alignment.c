#include "rules/straggler/alignment.h"

#include "model/thresholds.h"

#include <math.h>
#include <stdlib.h>

enum {
    SHIFTS = 8,      /* tried on either side of each starting point */
    INTERVALS = 512, /* compared for each shift */
};

const gs_span *gs_side_span(const gs_side *side, int64_t index)
{
    const gs_spans *spans = &side->barrier->spans;
    index += side->shift;
    return index >= 0 && (size_t)index < spans->count ? &spans->at[index] : NULL;
}

bool gs_side_attends(const gs_side *side, int64_t index)
{
    const gs_span *span = gs_side_span(side, index);
    return span && span->end >= side->participant->steady.start;
}

/* How unlike the times between successive ends are, on average. */
static double mismatch(const gs_spans *first, const gs_spans *other, int64_t shift)
{
    int64_t begin = gs_max(0, -shift);
    int64_t end = gs_min((int64_t)first->count, (int64_t)other->count - shift) - 1;
    end = gs_min(end, begin + INTERVALS);
    double sum = 0;
    for (int64_t i = begin; i < end; i++)
        sum += (double)llabs((first->at[i + 1].end - first->at[i].end) -
                             (other->at[i + shift + 1].end - other->at[i + shift].end));
    return end - begin >= GS_SEVERAL ? sum / (double)(end - begin) : INFINITY;
}

static int64_t shift_by_clock(const gs_spans *first, const gs_spans *other, double offset)
{
    size_t middle = first->count / 2;
    double time = (double)first->at[middle].end + offset;
    size_t nearest = 0;
    for (size_t i = 1; i < other->count; i++)
        if (fabs((double)other->at[i].end - time) < fabs((double)other->at[nearest].end - time))
            nearest = i;
    return (int64_t)nearest - (int64_t)middle;
}

/* A regular program fits many shifts equally, so another must fit far better than `likeliest`. */
static int64_t best_shift(const gs_spans *first, const gs_spans *other, int64_t by_clock,
                          int64_t likeliest)
{
    const int64_t starts[] = {0, by_clock};
    int64_t best = likeliest;
    double to_beat = GS_MOST * mismatch(first, other, best);
    for (int64_t step = 0; step <= 2 * (int64_t)SHIFTS; step++) {
        for (size_t i = 0; i < GS_COUNT(starts); i++) {
            int64_t shift = starts[i] + (step % 2 ? (step + 1) / 2 : -step / 2);
            double cost = mismatch(first, other, shift);
            if (cost < to_beat) {
                to_beat = GS_MOST * cost;
                best = shift;
            }
        }
    }
    return best;
}

void gs_side_align(gs_side *other, const gs_side *first)
{
    const gs_barrier *ours = first->barrier, *theirs = other->barrier;
    bool cut_alike = ours->count == theirs->count;
    other->shift = 0;
    /* Host code need not end all at once. */
    if (first->participant->totals_only || (!ours->kernel && cut_alike))
        return;
    double offset = (double)first->participant->origin - (double)other->participant->origin;
    int64_t by_clock = shift_by_clock(&ours->spans, &theirs->spans, offset);
    if (ours->kernel && gs_participants_share_clock(first->participant, other->participant))
        other->shift = by_clock;
    else
        other->shift = best_shift(&ours->spans, &theirs->spans, by_clock, cut_alike ? 0 : by_clock);
}

/* How far apart two sides typically end, from how much later one ends each time. Between two clocks
 * only a change in that shows. It is taken over enough steps for a difference in period to add up,
 * and too few for the clocks to drift. */
static int64_t straying(const gs_values *lags, bool one_clock)
{
    size_t steps = one_clock ? 0 : (size_t)gs_min(GS_MANY, (int64_t)lags->count / GS_SEVERAL);
    gs_values strays = {0};
    for (size_t i = steps; i < lags->count; i++)
        GS_PUSH(strays, llabs(lags->at[i] - (one_clock ? 0 : lags->at[i - steps])));
    int64_t median = gs_values_quantile(&strays, GS_MOST, 0);
    free(strays.at);
    return median;
}

/* Ends may stray by a part of the time that the data takes, or by too little to account for the
 * difference in length, which will be read as waiting. */
bool gs_sides_end_together(const gs_side *first, const gs_side *other)
{
    const gs_participant *a = first->participant, *b = other->participant;
    if (a->totals_only)
        return !a->period || !b->period || gs_participants_keep_step(a, b);
    bool one_clock = gs_participants_share_clock(a, b);
    gs_values lags = {0};
    int64_t shorter = 0, difference = 0;
    for (int64_t i = 0; gs_side_span(first, i); i++) {
        if (!gs_side_attends(first, i) || !gs_side_attends(other, i))
            continue;
        gs_span ours = *gs_side_span(first, i), theirs = *gs_side_span(other, i);
        GS_PUSH(lags, theirs.end - ours.end + (one_clock ? b->origin - a->origin : 0));
        int64_t own_length = ours.end - ours.start, their_length = theirs.end - theirs.start;
        shorter = gs_add(shorter, gs_min(own_length, their_length));
        difference = gs_add(difference, llabs(own_length - their_length));
    }
    int64_t count = (int64_t)lags.count, apart = straying(&lags, one_clock);
    free(lags.at);
    return count >= GS_SEVERAL && (!gs_exceeds(apart, GS_MUCH, shorter / count) ||
                                   !gs_exceeds(apart, GS_MOST, difference / count));
}
