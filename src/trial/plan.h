/* Experiments with their places: what a trial runs, `try --save` writes and `apply` reads. */
#ifndef GS_TRIAL_PLAN_H
#define GS_TRIAL_PLAN_H

#include "launch/preload.h"
#include "trial/orders.h"
#include "util/arena.h"
#include "util/memory.h"

#include <stdio.h>

typedef struct {
    const char *file;     /* a module, or a Python file; absolute */
    const char *build_id; /* the module's, or NULL */
    bool is_python;
    int64_t position;  /* a return address as the trace's frames have it, or a line */
    const char *label; /* for a reader, as in `main.cu:251`; or NULL */
} gs_plan_place;

typedef struct {
    gs_experiment_kind kind;
    unsigned settings;             /* of gs_experiment_setting */
    uint32_t period, length;       /* see gs_ordered_place */
    bool independent;              /* likewise */
    GS_LIST(gs_plan_place) places; /* with none, it acts everywhere */
    double measured;               /* its speed-up, for a reader; or 0 */
} gs_experiment;

/* Start it zeroed. Text is the caller's, or lives in `arena`. */
typedef struct {
    GS_LIST(gs_experiment) experiments;
    gs_arena arena;
} gs_plan;

/* What puts a plan into a program. */
extern const gs_preloaded gs_trial_library;

/* What has to hold for the program's results to stay the same; NULL if it keeps CUDA's meaning. */
const char *gs_experiment_assumption(const gs_experiment *experiment);

/* As YAML, with what identifies the build that `command` runs. */
int gs_plan_write(const gs_plan *plan, char *const *command, FILE *stream, gs_error *error);
/* Refuses a damaged plan, and one for another build than `command` would run. Release it with
 * gs_plan_free, even after a failure. */
int gs_plan_read(gs_plan *plan, const char *path, char *const *command, gs_error *error);
/* Adds the plan to the orders, and puts those, the library and CUDA's own variables in this
 * process's environment. An empty plan with no tallies ordered changes nothing. */
int gs_plan_export(const gs_plan *plan, gs_orders *orders, gs_error *error);
/* Frees each experiment's places too. */
void gs_plan_free(gs_plan *plan);

#endif
