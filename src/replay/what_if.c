#include "replay/what_if.h"

#include <math.h>

/* Runs of one program differ by this much on a quiet machine, */
#define NOISE 0.02
/* and this share of the time that a fix takes off depends on the host's speed of the moment. */
#define HOST_NOISE 0.12
#define UNKNOWN_EVENT 0.05

static void replay_all(gs_what_if *what_if)
{
    gs_replay_free(&what_if->replay);
    gs_replay_run(&what_if->replay, &what_if->dags[GS_LIKELIEST]);
    for (int i = 0; i < GS_SCENARIOS; i++)
        what_if->times.of[i] =
            i == GS_LIKELIEST ? what_if->replay.time : gs_replay_time(&what_if->dags[i]);
}

bool gs_what_if_start(gs_what_if *what_if, const gs_model *model, gs_slice slice)
{
    *what_if = (gs_what_if){0};
    gs_dag *traced = &what_if->dags[0];
    if (!gs_dag_build(traced, model, slice))
        return false;
    what_if->replayed = gs_replay_time(traced);
    if (what_if->replayed >= GS_TIME_LIMIT)
        return false;
    what_if->error = fabs(gs_share(what_if->replayed, traced->traced) - 1);
    if (!slice.loop)
        what_if->outside =
            gs_max(0, gs_scale(model->window.end - model->window.start, 1 / slice.weight) -
                          traced->traced);
    for (int i = 1; i < GS_SCENARIOS; i++)
        gs_dag_copy(&what_if->dags[i], traced);
    for (int i = 0; i < GS_SCENARIOS; i++)
        gs_dag_untrace(&what_if->dags[i], i - GS_LIKELIEST);
    replay_all(what_if);
    return true;
}

void gs_what_if_apply(gs_what_if *what_if, const gs_candidate *candidate)
{
    for (int i = 0; i < GS_SCENARIOS; i++)
        candidate->fix->edit(&what_if->dags[i], candidate);
    replay_all(what_if);
}

void gs_what_if_free(gs_what_if *what_if)
{
    for (int i = 0; i < GS_SCENARIOS; i++)
        gs_dag_free(&what_if->dags[i]);
    gs_replay_free(&what_if->replay);
}

gs_speedup gs_what_if_speedup(const gs_what_if *what_if, gs_times before, gs_times after)
{
    const gs_dag *dag = what_if->dags;
    double ratios[GS_SCENARIOS];
    for (int i = 0; i < GS_SCENARIOS; i++)
        ratios[i] =
            fmax(1, gs_share(before.of[i] + what_if->outside, after.of[i] + what_if->outside));
    double expected = ratios[GS_LIKELIEST];
    double low = fmin(expected, fmin(ratios[GS_PESSIMISTIC], ratios[GS_OPTIMISTIC]));
    double high = fmax(expected, fmax(ratios[GS_PESSIMISTIC], ratios[GS_OPTIMISTIC]));
    double margin = NOISE + HOST_NOISE * (1 - 1 / expected) + what_if->error +
                    (dag->doubtful ? UNKNOWN_EVENT : 0);
    double scale = dag->slice.loop ? 1 / (double)dag->slice.iterations : dag->slice.weight;
    return (gs_speedup){
        .known = true,
        .whole_window = !dag->slice.loop,
        .low = expected / (1 + hypot(margin, expected / low - 1)),
        .expected = expected,
        .high = expected * (1 + hypot(margin, high / expected - 1)),
        .before = gs_scale(before.of[GS_LIKELIEST] + what_if->outside, scale),
        .after = gs_scale(after.of[GS_LIKELIEST] + what_if->outside, scale),
    };
}

gs_speedup gs_what_if_saving(const gs_what_if *what_if, int64_t saved)
{
    gs_times after = what_if->times;
    for (int i = 0; i < GS_SCENARIOS; i++)
        after.of[i] = gs_max(1, after.of[i] - saved);
    return gs_what_if_speedup(what_if, what_if->times, after);
}
