/* Which of one participant's barriers is which of another's, where their traces are cut
 * differently. Barriers end for all at once, so the times between their ends agree whatever the
 * clocks say. */
#include "rules/straggler/straggler.h"

#include <math.h>
#include <stdlib.h>

enum {
    SHIFTS = 8,      /* tried on either side of each starting point */
    INTERVALS = 512, /* compared for each shift */
    FEWEST_INTERVALS = 3,
};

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
    return end - begin >= FEWEST_INTERVALS ? sum / (double)(end - begin) : INFINITY;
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

int64_t gs_barriers_align(const gs_barrier *first, const gs_barrier *other, double offset)
{
    if (!first->kernel && first->count == other->count) /* host code need not end all at once */
        return 0;
    const int64_t starts[] = {0, shift_by_clock(&first->spans, &other->spans, offset)};
    int64_t best = starts[first->count != other->count];
    /* A regular program fits many shifts equally, so another must fit far better to be taken. */
    double to_beat = mismatch(&first->spans, &other->spans, best) / 2;
    for (int64_t step = 0; step <= 2 * (int64_t)SHIFTS; step++) {
        for (size_t i = 0; i < GS_COUNT(starts); i++) {
            int64_t shift = starts[i] + (step % 2 ? (step + 1) / 2 : -step / 2);
            double cost = mismatch(&first->spans, &other->spans, shift);
            if (cost < to_beat) {
                to_beat = cost / 2;
                best = shift;
            }
        }
    }
    return best;
}
