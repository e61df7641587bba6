/* From the calls that a fix changes to an experiment that finds them in a running program. */
#ifndef GS_TRIAL_PLACES_H
#define GS_TRIAL_PLACES_H

#include "trial/trials.h"

/* Refuses a trace whose places are not those of what `command` runs now. */
int gs_places_check(const gs_model *model, const char *path, char *const *command, gs_error *error);

/* Gives the experiment the places of those of the calls that its kind acts on. False if there is no
 * such call. */
bool gs_places_fill(gs_experiment *experiment, const gs_model *model, const gs_indexes *calls,
                    char *const *command, gs_arena *arena);

#endif
