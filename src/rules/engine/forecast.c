#include "rules/engine/forecast.h"

#include <math.h>

/* Runs of one program differ by this much on a quiet machine, */
#define NOISE 0.02
/* and this share of the time that a fix takes off depends on the host's speed of the moment. */
#define HOST_NOISE 0.12
#define UNKNOWN_EVENT 0.05

static void replay_all(gs_forecast *forecast)
{
    gs_replay_free(&forecast->replay);
    gs_replay_run(&forecast->replay, &forecast->plans[GS_LIKELIEST]);
    for (int i = 0; i < GS_LEANS; i++)
        forecast->times.of[i] =
            i == GS_LIKELIEST ? forecast->replay.time : gs_replay_time(&forecast->plans[i]);
}

bool gs_forecast_start(gs_forecast *forecast, const gs_model *model, gs_slice slice)
{
    *forecast = (gs_forecast){0};
    gs_plan *traced = &forecast->plans[0];
    if (!gs_plan_build(traced, model, slice))
        return false;
    forecast->replayed = gs_replay_time(traced);
    if (forecast->replayed >= GS_TIME_LIMIT)
        return false;
    forecast->error = fabs(gs_share(forecast->replayed, traced->traced) - 1);
    if (!slice.loop)
        forecast->outside =
            gs_max(0, gs_scale(model->window.end - model->window.start, 1 / slice.weight) -
                          traced->traced);
    for (int i = 1; i < GS_LEANS; i++)
        gs_plan_copy(&forecast->plans[i], traced);
    for (int i = 0; i < GS_LEANS; i++)
        gs_plan_untrace(&forecast->plans[i], i - GS_LIKELIEST);
    replay_all(forecast);
    return true;
}

void gs_forecast_apply(gs_forecast *forecast, const gs_candidate *candidate)
{
    for (int i = 0; i < GS_LEANS; i++)
        candidate->fix->edit(&forecast->plans[i], candidate);
    replay_all(forecast);
}

void gs_forecast_free(gs_forecast *forecast)
{
    for (int i = 0; i < GS_LEANS; i++)
        gs_plan_free(&forecast->plans[i]);
    gs_replay_free(&forecast->replay);
}

gs_speedup gs_forecast_speedup(const gs_forecast *forecast, gs_times before, gs_times after)
{
    const gs_plan *plan = forecast->plans;
    double ratios[GS_LEANS];
    for (int i = 0; i < GS_LEANS; i++)
        ratios[i] =
            fmax(1, gs_share(before.of[i] + forecast->outside, after.of[i] + forecast->outside));
    double expected = ratios[GS_LIKELIEST];
    double low = fmin(expected, fmin(ratios[GS_AGAINST], ratios[GS_IN_FAVOUR]));
    double high = fmax(expected, fmax(ratios[GS_AGAINST], ratios[GS_IN_FAVOUR]));
    double margin = NOISE + HOST_NOISE * (1 - 1 / expected) + forecast->error +
                    (plan->doubtful ? UNKNOWN_EVENT : 0);
    double scale = plan->slice.loop ? 1 / (double)plan->slice.iterations : plan->slice.weight;
    return (gs_speedup){
        .known = true,
        .whole_window = !plan->slice.loop,
        .low = expected / (1 + hypot(margin, expected / low - 1)),
        .expected = expected,
        .high = expected * (1 + hypot(margin, high / expected - 1)),
        .before = gs_scale(before.of[GS_LIKELIEST] + forecast->outside, scale),
        .after = gs_scale(after.of[GS_LIKELIEST] + forecast->outside, scale),
    };
}

gs_speedup gs_forecast_saving(const gs_forecast *forecast, int64_t saved)
{
    gs_times after = forecast->times;
    for (int i = 0; i < GS_LEANS; i++)
        after.of[i] = gs_max(1, after.of[i] - saved);
    return gs_forecast_speedup(forecast, forecast->times, after);
}
