/* The mean and the deviation of times, in one pass. Start it zeroed. */
#ifndef GS_ANALYSIS_MOMENTS_H
#define GS_ANALYSIS_MOMENTS_H

#include <math.h>
#include <stdint.h>

typedef struct {
    double count, mean, squares;
} gs_moments;

static inline void gs_moments_add(gs_moments *sum, int64_t time)
{
    double change = (double)time - sum->mean;
    sum->count++;
    sum->mean += change / sum->count;
    sum->squares += change * ((double)time - sum->mean);
}

static inline int64_t gs_moments_deviation(const gs_moments *sum)
{
    return sum->count > 1 ? llround(sqrt(sum->squares / (sum->count - 1))) : 0;
}

#endif
