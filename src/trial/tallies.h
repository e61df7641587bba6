/* What the processes of one run left. */
#ifndef GS_TRIAL_TALLIES_H
#define GS_TRIAL_TALLIES_H

#include "trial/trials.h"

typedef GS_LIST(gs_process_tally) gs_tallies;

/* Reads the folder's tallies, and removes them. The caller frees the list. */
gs_tallies gs_tallies_take(const char *folder);

/* All but the laps' times. */
gs_process_tally gs_tallies_sum(const gs_tallies *tallies);
/* The count of the process that is most like the traced one; 0 where there is none. */
int64_t gs_tallies_count(const gs_tallies *tallies, const gs_course *course);
/* Its time for the lap at that index, or that of the slowest of several alike; or 0. */
int64_t gs_tallies_time(const gs_tallies *tallies, const gs_course *course, size_t index);

#endif
