/* Counts, kernels and failed calls, over all members. */
#include "analysis/kernels.h"
#include "job/merge.h"
#include "model/place.h"

#include <math.h>

static void add_counts(gs_counts *sum, const gs_counts *more)
{
    sum->kernels += more->kernels;
    sum->copies += more->copies;
    sum->memsets += more->memsets;
    sum->graphs += more->graphs;
    sum->calls += more->calls;
    sum->lost += more->lost;
    sum->untimed += more->untimed;
}

/* A budget for an iteration must hold in every process. */
static void raise_rates(gs_rates *most, const gs_rates *rates)
{
    most->launches = fmax(most->launches, rates->launches);
    most->copies = fmax(most->copies, rates->copies);
    most->allocations = fmax(most->allocations, rates->allocations);
    most->syncs = fmax(most->syncs, rates->syncs);
    most->pageable_copies = fmax(most->pageable_copies, rates->pageable_copies);
    most->module_loads = fmax(most->module_loads, rates->module_loads);
}

static void add_kernel(gs_analysis *sum, gs_map *numbers, const gs_kernel_summary *kernel)
{
    const gs_shape_row *shape = &kernel->shape;
    int64_t resources[] = {shape->block_x,   shape->block_y,       shape->block_z,
                           shape->registers, shape->static_shared, shape->dynamic_shared};
    uint64_t key = gs_hash_text(gs_hash_text(0, kernel->device.name), shape->name);
    uint32_t number = gs_map_number(numbers, gs_hash_bytes(key, resources, sizeof resources));
    if (number >= sum->kernels.count)
        GS_PUSH(sum->kernels, (gs_kernel_summary){.shape = *shape, .device = kernel->device});
    gs_kernel_summary *known = &sum->kernels.at[number];
    GS_EACH(launcher, kernel->launchers)
        GS_PUSH(known->launchers, *launcher);
    known->count += kernel->count;
    known->total += kernel->total;
    known->longest = gs_max(known->longest, kernel->longest);
}

static void add_failure(gs_analysis *sum, gs_map *numbers, const gs_failed_call *failure)
{
    uint64_t key = gs_hash_text(gs_hash_mix(0, (uint64_t)failure->result), failure->call);
    uint32_t number =
        gs_map_number(numbers, gs_hash_text(key, gs_place_full_text(&failure->place).text));
    if (number >= sum->failed_calls.count)
        GS_PUSH(sum->failed_calls, *failure);
    else
        sum->failed_calls.at[number].count += failure->count;
}

static int longest_first(const void *a, const void *b)
{
    return GS_ORDER(((const gs_kernel_summary *)b)->total, ((const gs_kernel_summary *)a)->total);
}

void gs_merge_totals(gs_merge *merge)
{
    gs_analysis sum = {0};
    gs_map kernels = {0};
    gs_map failures = {0};
    GS_EACH(member, merge->members) {
        const gs_analysis *analysis = &(*member)->analysis;
        add_counts(&sum.counts, &analysis->counts);
        if (analysis->has_main_loop == merge->result.has_main_loop)
            raise_rates(&merge->result.rates, &analysis->rates);
        merge->result.suppressed = gs_max(merge->result.suppressed, analysis->suppressed);
        GS_EACH(kernel, analysis->kernels)
            add_kernel(&sum, &kernels, kernel);
        GS_EACH(failure, analysis->failed_calls)
            add_failure(&sum, &failures, failure);
    }
    gs_map_free(&kernels);
    gs_map_free(&failures);
    GS_EACH(kernel, sum.kernels)
        gs_launchers_join(&kernel->launchers);
    GS_SORT(sum.kernels, longest_first);
    merge->result.counts = sum.counts;
    merge->result.kernels = sum.kernels;
    merge->result.failed_calls = sum.failed_calls;
}
