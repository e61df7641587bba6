#include "trial/plan.h"

#include <stdlib.h>
#include <string.h>

#define MOST_HARDWARE_QUEUES "32"

const gs_preloaded gs_trial_library = {"the library for trials", GS_TRIAL_LIBRARY,
                                       "libgapscope-experiments.so"};

const char *gs_experiment_assumption(const gs_experiment *experiment)
{
    if (experiment->independent && experiment->kind == GS_EXPERIMENT_REUSE)
        return "other threads' work neither uses the buffer nor relies on the free's wait";
    if (experiment->independent)
        return "no stream's work relies on that wait to come after another stream's";
    if (experiment->kind != GS_EXPERIMENT_PIN)
        return NULL;
    return "the buffer stays mapped for as long as the program runs CUDA, and the host leaves it "
           "alone until it has waited for the copy";
}

static uint64_t key_of(const gs_plan_place *place)
{
    char real[PATH_MAX];
    if (place->is_python)
        return gs_place_key(realpath(place->file, real) ? real : place->file, place->position);
    bool has_id = place->build_id && *place->build_id;
    return gs_place_key(has_id ? place->build_id : basename(place->file), place->position);
}

static int order_place(gs_orders *orders, const gs_experiment *experiment, uint64_t key,
                       gs_error *error)
{
    if (orders->place_count >= GS_MOST_ORDERED_PLACES)
        return gs_fail(error, GS_BAD_CALL,
                       "the plan has more than %d places. Keep those that gain most, or leave an "
                       "experiment's places out to have it act everywhere.",
                       GS_MOST_ORDERED_PLACES);
    gs_ordered_place *place = &orders->places[orders->place_count++];
    place->key = key;
    place->kind = experiment->kind;
    place->period = experiment->period;
    place->length = experiment->length;
    place->independent = experiment->independent;
    if (experiment->kind == GS_EXPERIMENT_GRAPH && !place->length)
        place->length = GS_LONGEST_GRAPH;
    return 0;
}

static int order(gs_orders *orders, const gs_experiment *experiment, gs_error *error)
{
    orders->settings |= experiment->settings;
    if (experiment->kind == GS_EXPERIMENT_SETTINGS)
        return 0;
    if (!experiment->places.count)
        return order_place(orders, experiment, GS_ANY_PLACE, error);
    GS_EACH(place, experiment->places)
        if (order_place(orders, experiment, key_of(place), error) < 0)
            return -1;
    return 0;
}

int gs_plan_export(const gs_plan *plan, gs_orders *orders, gs_error *error)
{
    if (!plan->experiments.count && !*orders->folder)
        return 0;
    GS_EACH(experiment, plan->experiments)
        if (order(orders, experiment, error) < 0)
            return -1;
    if (gs_preload_add(&gs_trial_library, error) < 0)
        return -1;
    if (orders->settings & GS_SET_QUEUES)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", MOST_HARDWARE_QUEUES, 0);
    if (orders->settings & GS_SET_EAGER_LOADING)
        setenv("CUDA_MODULE_LOADING", "EAGER", 0);
    gs_orders_export(orders);
    return 0;
}

void gs_plan_free(gs_plan *plan)
{
    GS_EACH(experiment, plan->experiments)
        free(experiment->places.at);
    free(plan->experiments.at);
    gs_arena_free(&plan->arena);
    *plan = (gs_plan){0};
}
