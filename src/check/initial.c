#include "check/gates.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The room that a second run of the same program needs. */
#define IDLE_ROOM 0.10
#define TAIL_FACTOR 2
#define ITERATION_NOISE_PERCENT 10
#define WINDOW_NOISE_PERCENT 50

/* Rules that follow from what the code does. The others can come and go with the machine's load. */
static const char *const structural_rules[] = {
    "hidden-sync",  "explicit-sync", "pageable-copy",     "repeated-setup",
    "launch-bound", "no-overlap",    "managed-migration", "low-occupancy",
};

static bool any_has_rule(const gs_findings *findings, const char *rule)
{
    for (size_t i = 0; i < findings->count; i++)
        if (gs_finding_has_rule(&findings->at[i], rule))
            return true;
    return false;
}

/* Rounded up to three digits. */
static void write_time(FILE *stream, const char *key, int64_t ns)
{
    int64_t step = 1;
    while (ns / step >= 1000)
        step *= 10;
    int64_t rounded = (ns + step - 1) / step * step;
    bool short_time = rounded < GS_MS;
    fprintf(stream, "%s: %.10g%s\n", key, (double)rounded / (double)(short_time ? GS_US : GS_MS),
            short_time ? "us" : "ms");
}

static void write_counts(FILE *stream, const gs_analysis *analysis)
{
    const gs_rates *rates = &analysis->rates;
    fprintf(stream, "# %s\n",
            gs_analysis_main_loop(analysis) ? "For each steady iteration of the main loop."
                                            : "In all, as there is no loop.");
    fprintf(stream, "allocations: %.0f\nsyncs: %.0f\nmodule_loads: %.0f\n",
            ceil(rates->allocations), ceil(rates->syncs), ceil(rates->module_loads));
    fprintf(stream, "launches: %.0f\n", ceil(rates->launches));
}

static void write_gpu_budgets(FILE *stream, const gs_analysis *analysis)
{
    fprintf(stream, "pageable_copies: %.0f\n\n", ceil(analysis->rates.pageable_copies));
    fprintf(stream, "idle_share: %.0f%%\n",
            ceil(100 * fmin(1, analysis->verdict.idle_share + IDLE_ROOM)));
    fputs("forbid:\n", stream);
    /* One that will not help today may cross the threshold in the next run. */
    for (size_t i = 0; i < GS_COUNT(structural_rules); i++)
        if (!any_has_rule(&analysis->findings, structural_rules[i]) &&
            !any_has_rule(&analysis->no_gain, structural_rules[i]))
            fprintf(stream, "  - %s\n", structural_rules[i]);
}

static void write_times(FILE *stream, const gs_analysis *analysis, int64_t deadline)
{
    const gs_loop_summary *loop = gs_analysis_main_loop(analysis);
    if (loop && gs_pace_obstacle(analysis))
        return;
    gs_baseline baseline;
    gs_baseline_measure(&baseline, analysis);
    fputs("\n# Times hold for this kind of machine only.\n", stream);
    if (loop)
        write_time(stream, "p99", loop->pace.p99 * TAIL_FACTOR);
    if (loop && deadline > 0 && deadline == analysis->deadline)
        fprintf(stream, "deadline_misses: %" PRId64 "\n", loop->deadline_misses);
    fputs("baseline:\n", stream);
    if (loop)
        write_time(stream, "  iteration", baseline.iteration);
    else
        write_time(stream, "  window", baseline.window);
    fprintf(stream, "  noise: %d%%\n", loop ? ITERATION_NOISE_PERCENT : WINDOW_NOISE_PERCENT);
}

int gs_budgets_add_initial(gs_draft *draft, const gs_settings *settings,
                           const gs_analysis *analysis, gs_error *error)
{
    char *lines = NULL;
    size_t size;
    FILE *stream = open_memstream(&lines, &size);
    if (!stream)
        gs_out_of_memory();
    fputs("# From 'gapscope check --init'. gapscope.yaml(5) describes each key.\n\n", stream);
    write_counts(stream, analysis);
    if (gs_analysis_has_gpu_times(analysis))
        write_gpu_budgets(stream, analysis);
    write_times(stream, analysis, settings->deadline);
    if (fclose(stream) != 0)
        gs_out_of_memory();
    int result = gs_draft_add(draft, "budgets", lines, error);
    free(lines);
    return result;
}
