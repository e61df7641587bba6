#include "trial/measure.h"

#include "model/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* A median strays this much more than a mean does. */
#define MEDIAN_ERROR 1.25
/* Of n runs from a normal distribution, all but the farthest vary about 1 + 3/n times less. */
#define TRIMMING_LOSS 3.0
/* Three runs a side miss the truth with their extremes one time in ten, so those are stretched. */
#define EXTREMES_STRETCH 1.5

gs_time_range gs_measure_range(const gs_values *times)
{
    size_t count = times->count;
    if (!count)
        return (gs_time_range){0};
    gs_values copy = {gs_clone(times->at, count, sizeof *times->at), count};
    int64_t upper = gs_values_quantile(&copy, GS_MOST, 0);
    gs_time_range range = {gs_values_quantile(&copy, 0, 0), 0, gs_values_quantile(&copy, 1, 0)};
    /* Taken from the other end, it is the other middle one of an even count. */
    GS_EACH(time, copy)
        *time = -*time;
    range.median = (upper - gs_values_quantile(&copy, GS_MOST, 0)) / 2;
    free(copy.at);
    return range;
}

typedef struct {
    double variance; /* of the median's logarithm */
    int64_t freedom;
} scatter;

/* Among more than a few, the farthest run is taken for an outlier. */
static scatter scatter_of(const gs_values *times, int64_t median)
{
    double sum = 0, squares = 0, farthest = 0;
    double count = (double)times->count;
    GS_EACH(time, *times) {
        double distance = log(gs_share(*time, median));
        sum += distance;
        squares += distance * distance;
        farthest = fabs(distance) > fabs(farthest) ? distance : farthest;
    }
    bool trims = times->count > GS_SEVERAL;
    int64_t kept = (int64_t)times->count - trims;
    if (kept <= 1)
        return (scatter){0};
    sum -= trims ? farthest : 0;
    squares -= trims ? farthest * farthest : 0;
    double variance = fmax(0, squares - sum * sum / (double)kept) / (double)(kept - 1);
    variance *= trims ? 1 + TRIMMING_LOSS / count : 1;
    return (scatter){MEDIAN_ERROR * MEDIAN_ERROR * variance / count, kept - 1};
}

/* Student's t for 95%, within 3% from two degrees of freedom on. */
static double student(int64_t freedom)
{
    double inverse = 1 / (double)freedom;
    return 1.96 + inverse * (2.4 + 4.6 * inverse);
}

/* A run that was disturbed is no reason to doubt the range's other end. */
static void bound_by_extremes(gs_trial_outcome *outcome, gs_time_range before, gs_time_range after)
{
    double expected = outcome->expected;
    double least = gs_share(before.low, after.high) / expected;
    double most = gs_share(before.high, after.low) / expected;
    outcome->low = fmax(outcome->low, expected * pow(least, EXTREMES_STRETCH));
    outcome->high = fmin(outcome->high, expected * pow(most, EXTREMES_STRETCH));
}

void gs_measure_speedup(gs_trial_outcome *outcome, const gs_values *before, const gs_values *after)
{
    outcome->runs = (int)after->count;
    outcome->effect = GS_EFFECT_NOT_MEASURED;
    if (!before->count || !after->count)
        return;
    int64_t medians[] = {gs_measure_range(before).median, gs_measure_range(after).median};
    scatter a = scatter_of(before, medians[0]), b = scatter_of(after, medians[1]);
    int64_t freedom = a.freedom + b.freedom;
    double margin = freedom ? exp(student(freedom) * sqrt(a.variance + b.variance)) : 1;
    outcome->expected = gs_share(medians[0], medians[1]);
    outcome->low = outcome->expected / margin;
    outcome->high = outcome->expected * margin;
    if (before->count >= GS_SEVERAL && after->count >= GS_SEVERAL)
        bound_by_extremes(outcome, gs_measure_range(before), gs_measure_range(after));
    /* With no range to go by, only a large difference is believed. */
    double least = 1 + (a.freedom && b.freedom ? GS_NOISE : GS_MUCH);
    if (outcome->low > 1 && outcome->expected >= least)
        outcome->effect = GS_EFFECT_FASTER;
    else if (outcome->high < 1 && outcome->expected * least <= 1)
        outcome->effect = GS_EFFECT_SLOWER;
    else
        outcome->effect = GS_EFFECT_NO_DIFFERENCE;
}
