/* From the times of a few runs to a speed-up, with the range that their noise allows. */
#ifndef GS_TRIAL_MEASURE_H
#define GS_TRIAL_MEASURE_H

#include "findings/experiment.h"
#include "util/numbers.h"

typedef struct {
    int64_t low, median, high; /* all 0 for no times */
} gs_time_range;

gs_time_range gs_measure_range(const gs_values *times);

/* Sets the outcome's effect, speed-up and runs. With one run a side, the range is a point. */
void gs_measure_speedup(gs_trial_outcome *outcome, const gs_values *before, const gs_values *after);

#endif
