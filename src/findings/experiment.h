/* The fixes that can be put into a program from outside, and what doing so showed. */
#ifndef GS_FINDINGS_EXPERIMENT_H
#define GS_FINDINGS_EXPERIMENT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    GS_EXPERIMENT_GRAPH,
    GS_EXPERIMENT_REUSE,
    GS_EXPERIMENT_NO_WAIT,
    GS_EXPERIMENT_SETTINGS,
    GS_EXPERIMENT_PIN,
    GS_EXPERIMENT_KINDS /* also stands for none */
} gs_experiment_kind;

/* What the `settings` experiment can set. */
typedef enum {
    GS_SET_KEEP_POOL = 1 << 0,
    GS_SET_SPIN = 1 << 1,
    GS_SET_QUEUES = 1 << 2,
    GS_SET_EAGER_LOADING = 1 << 3,
} gs_experiment_setting;

static inline const char *gs_experiment_name(gs_experiment_kind kind)
{
    static const char *const names[] = {"graph", "reuse", "no-wait", "settings", "pin", NULL};
    return names[kind];
}

/* The experiment that makes a fix, or GS_EXPERIMENT_KINDS; `fix_id` may be NULL. Unless `settings`
 * is NULL, it gets what a `settings` experiment has to set, and 0 for any other. */
gs_experiment_kind gs_experiment_of_fix(const char *fix_id, unsigned *settings);

/* How the program's results under an experiment compare with those of the unchanged program. */
typedef enum {
    GS_TRIAL_NOT_TRIED,
    GS_TRIAL_SAME,
    GS_TRIAL_DIFFERS,
    GS_TRIAL_UNCHECKED, /* two unchanged runs differ already */
    GS_TRIAL_FAILED,
    GS_TRIAL_TIMED_OUT,
} gs_trial_result;

typedef enum {
    GS_EFFECT_NOT_MEASURED,
    GS_EFFECT_FASTER,
    GS_EFFECT_NO_DIFFERENCE,
    GS_EFFECT_SLOWER,
} gs_trial_effect;

/* Zeroed, it stands for a fix that was not tried. */
typedef struct {
    gs_trial_result result;
    gs_trial_effect effect;
    double low, expected, high; /* the speed-up, where there is an effect */
    int runs;                   /* that were timed with the experiment */
    const char *why;            /* or NULL; not owned */
} gs_trial_outcome;

/* These give NULL for the zero of their types. */
const char *gs_trial_result_name(gs_trial_result result);
const char *gs_trial_effect_name(gs_trial_effect effect);

#endif
