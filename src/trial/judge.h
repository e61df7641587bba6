/* What a trial's runs show: whether the results held, whether it gained, and which to keep. */
#ifndef GS_TRIAL_JUDGE_H
#define GS_TRIAL_JUDGE_H

#include "trial/tallies.h"

/* What two unchanged runs gave. */
typedef struct {
    bool known; /* both left a tally */
    uint64_t digests[GS_DIGESTS];
    unsigned unsteady; /* a bit for each digest in which they differ */
} gs_reference;

/* Also fits the laps to the runs, and notes in `trials` what they cannot vouch for. */
gs_reference gs_judge_unchanged(gs_trials *trials, const gs_tallies *first,
                                const gs_tallies *second);
/* After a checking run that succeeded: sets the result, and whether timing it is worth while. */
void gs_judge_results(gs_trials *trials, gs_trial *trial, const gs_reference *reference,
                      const gs_tallies *tallies);
/* After its timed runs: sets the speed-up, and whether it holds. */
void gs_judge_times(gs_trials *trials, gs_trial *trial);

/* Adds a trial for all fixes that hold, and one for the proven among them, where those are new. */
void gs_judge_add_together(gs_trials *trials);
/* The trial that holds and saves most time, or NULL. */
const gs_trial *gs_judge_best(const gs_trials *trials, bool proven_only);

#endif
