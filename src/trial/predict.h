/* Replays for trials. A report's figures rest on all fixes above them; these rest only on those
 * that a trial makes. */
#ifndef GS_TRIAL_PREDICT_H
#define GS_TRIAL_PREDICT_H

#include "trial/trials.h"

/* What those trials' fixes gain together. Not known where they concern different subjects. */
gs_speedup gs_trials_replay(const gs_trials *trials, gs_trial_set parts);

/* Gives the trial its figure, for its own lap. */
void gs_trial_predict(const gs_trials *trials, gs_trial *trial);

/* A bit for each experiment that makes a fix; or, with `loose` set, as much of it as is safe. */
unsigned gs_fix_kinds(const char *fix_id, bool *loose);

/* Looks for the fix with that experiment that gains most once the fixes of `earlier` are made, and
 * at least the share `least`. The result has no rule where there is none. */
gs_trial gs_trials_discover(const gs_trials *trials, const gs_subject *subject,
                            gs_trial_set earlier, gs_experiment_kind kind, double least);

#endif
