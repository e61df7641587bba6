/* The untraced program under three sets of assumptions, from which each gain gets its range. */
#ifndef GS_RULES_ENGINE_FORECAST_H
#define GS_RULES_ENGINE_FORECAST_H

#include "rules/rule.h"

enum {
    GS_AGAINST,
    GS_LIKELIEST,
    GS_IN_FAVOUR,
    GS_LEANS
};

typedef struct {
    int64_t of[GS_LEANS];
} gs_times;

typedef struct {
    gs_plan plans[GS_LEANS];
    gs_times times;
    gs_replay replay; /* of the likeliest plan */
    int64_t replayed; /* with the tracer's cost left in, and no edit */
    double error;     /* of that against the trace */
    int64_t outside;  /* the window's time beyond the slice, where a gain is for the window */
} gs_forecast;

/* False where the slice cannot be replayed. Free it even then. */
bool gs_forecast_start(gs_forecast *forecast, const gs_model *model, gs_slice slice);
void gs_forecast_apply(gs_forecast *forecast, const gs_candidate *candidate);
void gs_forecast_free(gs_forecast *forecast);

gs_speedup gs_forecast_speedup(const gs_forecast *forecast, gs_times before, gs_times after);
/* For a saving that was tried on the likeliest plan alone. */
gs_speedup gs_forecast_saving(const gs_forecast *forecast, int64_t saved);

#endif
