/* The runs of the trials: first those that check results, then timed ones in turn. */
#ifndef GS_TRIAL_ROUNDS_H
#define GS_TRIAL_ROUNDS_H

#include "trial/runner.h"
#include "trial/trials.h"

/* Whether the library that makes the fixes can be put into a program. */
int gs_rounds_rehearse(const gs_runner *runner, gs_error *error);

/* Gives each trial its outcome. Where the unchanged program fails or cannot start, it says so and
 * returns what to exit with; else 0. */
int gs_rounds_run(gs_trials *trials, gs_runner *runner);

#endif
