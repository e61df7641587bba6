#include "findings/experiment.h"

#include "util/numbers.h"

#include <string.h>

static const struct {
    const char *fix_id;
    gs_experiment_kind kind;
    unsigned settings;
} experiments[] = {
    {"graph", GS_EXPERIMENT_GRAPH, 0},
    {"reuse-allocation", GS_EXPERIMENT_REUSE, 0},
    {"reuse-pinned-buffer", GS_EXPERIMENT_REUSE, 0},
    {"reuse-handle", GS_EXPERIMENT_REUSE, 0},
    {"remove-sync", GS_EXPERIMENT_NO_WAIT, 0},
    {"join-streams", GS_EXPERIMENT_NO_WAIT, 0},
    {"keep-pool", GS_EXPERIMENT_SETTINGS, GS_SET_KEEP_POOL},
    {"spin-wait", GS_EXPERIMENT_SETTINGS, GS_SET_SPIN},
    {"more-queues", GS_EXPERIMENT_SETTINGS, GS_SET_QUEUES},
    {"warm-up", GS_EXPERIMENT_SETTINGS, GS_SET_EAGER_LOADING},
    {"pin", GS_EXPERIMENT_PIN, 0},
};

gs_experiment_kind gs_experiment_of_fix(const char *fix_id, unsigned *settings)
{
    if (settings)
        *settings = 0;
    for (size_t i = 0; fix_id && i < GS_COUNT(experiments); i++) {
        if (strcmp(experiments[i].fix_id, fix_id) != 0)
            continue;
        if (settings)
            *settings = experiments[i].settings;
        return experiments[i].kind;
    }
    return GS_EXPERIMENT_KINDS;
}

const char *gs_trial_result_name(gs_trial_result result)
{
    static const char *const names[] = {NULL,        "same",   "differs",
                                        "unchecked", "failed", "timed-out"};
    return names[result];
}

const char *gs_trial_effect_name(gs_trial_effect effect)
{
    static const char *const names[] = {NULL, "faster", "no-difference", "slower"};
    return names[effect];
}
