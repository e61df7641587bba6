#include "trial/trials.h"

#include "report/wording.h"

#include <stdlib.h>
#include <string.h>

unsigned gs_trials_kinds(const gs_trials *trials, gs_trial_set parts)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < trials->count; i++)
        GS_EACH(experiment, trials->at[i].own.experiments)
            kinds |= (parts >> i & 1) << experiment->kind;
    return kinds;
}

const char *gs_trials_assumptions(const gs_trials *trials, gs_trial_set parts, gs_arena *arena)
{
    const char *all = NULL;
    for (size_t i = 0; i < trials->count; i++)
        GS_EACH(experiment, trials->at[i].own.experiments) {
            const char *one = parts >> i & 1 ? gs_experiment_assumption(experiment) : NULL;
            if (one && !(all && strstr(all, one)))
                all = gs_wording_join(arena, all, "; ", one);
        }
    return all;
}

bool gs_trials_are_proven(const gs_trials *trials, gs_trial_set parts)
{
    gs_arena arena = {0};
    bool proven = !gs_trials_assumptions(trials, parts, &arena);
    gs_arena_free(&arena);
    return proven;
}

gs_plan gs_trials_plan(const gs_trials *trials, gs_trial_set parts, double measured)
{
    gs_plan plan = {0};
    for (size_t i = 0; i < trials->count; i++) {
        if (!(parts >> i & 1))
            continue;
        GS_EACH(experiment, trials->at[i].own.experiments) {
            gs_experiment copy = *experiment;
            copy.places.at = gs_clone(copy.places.at, copy.places.count, sizeof *copy.places.at);
            copy.places.capacity = copy.places.count;
            copy.measured = measured;
            GS_PUSH(plan.experiments, copy);
        }
    }
    return plan;
}

void gs_trial_remark(gs_trials *trials, gs_trial *trial, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *clause = gs_arena_vprint(&trials->arena, format, args);
    va_end(args);
    trial->outcome.why = gs_wording_join(&trials->arena, trial->outcome.why, "; ", clause);
}

static void free_timings(gs_timings *timings)
{
    for (size_t i = 0; i < GS_MOST_LAPS; i++)
        free(timings->laps[i].at);
    free(timings->wall.at);
}

void gs_trial_clear(gs_trial *trial)
{
    free(trial->calls.at);
    gs_plan_free(&trial->own);
    free_timings(&trial->times);
    *trial = (gs_trial){0};
}

void gs_trials_free(gs_trials *trials)
{
    for (size_t i = 0; i < trials->count; i++)
        gs_trial_clear(&trials->at[i]);
    free(trials->untried.at);
    free(trials->courses.at);
    free_timings(&trials->unchanged);
    free_timings(&trials->unchanged_again);
    gs_arena_free(&trials->arena);
}
