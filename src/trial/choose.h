/* Which fixes of an analysis are tried, with which others, and over which part of the run. */
#ifndef GS_TRIAL_CHOOSE_H
#define GS_TRIAL_CHOOSE_H

#include "job/job.h"
#include "trial/trials.h"

/* A bit for each experiment that `names`, divided by commas, has. */
int gs_trials_parse_only(const char *names, unsigned *kinds, gs_error *error);

/* `analysis` is the job's, which has a model. `only` has a bit for each experiment that was asked
 * for, or is 0. */
int gs_trials_choose(gs_trials *trials, gs_job *job, const gs_analysis *analysis, unsigned only,
                     char *const *command, gs_error *error);

#endif
