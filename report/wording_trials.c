/* What `try` can test, and what it found. */
#include "report/wording.h"

const char *gs_wording_offer_trial(gs_arena *arena, const gs_analysis *analysis, size_t shown)
{
    const char *earlier = NULL, *last = NULL;
    for (size_t i = 0; i < shown; i++) {
        if (!analysis->findings.at[i].experiment)
            continue;
        earlier = gs_wording_join(arena, earlier, ", ", last);
        last = gs_arena_print(arena, "%zu", i + 1);
    }
    if (!last)
        return NULL;
    return gs_arena_print(arena, "Measure %s %s without changing the program",
                          earlier ? "fixes" : "fix",
                          gs_wording_join(arena, earlier, " and ", last));
}

/* A loss is told as the factor by which the time grew. */
static gs_speedup factors_of(const gs_trial_outcome *trial)
{
    if (trial->effect == GS_EFFECT_SLOWER && trial->low > 0)
        return (gs_speedup){
            .low = 1 / trial->high, .expected = 1 / trial->expected, .high = 1 / trial->low};
    return (gs_speedup){.low = trial->low, .expected = trial->expected, .high = trial->high};
}

const char *gs_wording_measured(gs_arena *arena, const gs_trial_outcome *trial)
{
    if (trial->effect == GS_EFFECT_NOT_MEASURED)
        return NULL;
    if (trial->effect == GS_EFFECT_NO_DIFFERENCE)
        return "no difference";
    return gs_arena_print(arena, "%sx %s", gs_wording_factor(factors_of(trial).expected).text,
                          gs_trial_effect_name(trial->effect));
}

const char *gs_wording_measured_range(gs_arena *arena, const gs_trial_outcome *trial)
{
    if (trial->effect == GS_EFFECT_NOT_MEASURED)
        return NULL;
    gs_speedup factors = factors_of(trial);
    return gs_wording_join(arena, gs_wording_range(arena, &factors), ", ",
                           gs_wording_count(arena, trial->runs, "run"));
}

const char *gs_wording_trial_result(gs_arena *arena, const gs_trial_outcome *trial)
{
    static const char *const texts[] = {
        [GS_TRIAL_SAME] = "the results stayed the same",
        [GS_TRIAL_DIFFERS] = "the results differ",
        [GS_TRIAL_UNCHECKED] = "the results could not be checked",
        [GS_TRIAL_FAILED] = "the trial failed",
        [GS_TRIAL_TIMED_OUT] = "the program ran out of time",
    };
    return gs_wording_join(arena, texts[trial->result], ": ", trial->why);
}
