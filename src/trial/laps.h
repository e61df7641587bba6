/* The parts of a run that are timed, as numbers of calls, and what a prediction is worth there. */
#ifndef GS_TRIAL_LAPS_H
#define GS_TRIAL_LAPS_H

#include "trial/trials.h"

/* For a loop's steady iterations; or, if it is NULL, for the window, around most of `calls`. */
gs_course gs_course_make(const gs_model *model, const gs_loop *loop, const gs_indexes *calls);

/* The speed-up of the lap, given that of its loop's iterations or of the window, where a fix
 * changes those calls. 0 where that cannot be told. */
double gs_course_predict(const gs_course *course, const gs_model *model, const gs_speedup *speedup,
                         const gs_indexes *calls);

/* Fits the lap to the counts that the driver saw in two runs. */
void gs_course_rescale(gs_course *course, int64_t count, int64_t other_count);

#endif
