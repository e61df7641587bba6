#include "trial/show.h"

#include "report/json/json.h"
#include "trial/measure.h"

static void put_times(gs_json *json, const char *key, const gs_values *times)
{
    gs_json_begin_list(json, key);
    GS_EACH(time, *times)
        gs_json_integer(json, NULL, *time);
    gs_json_end_list(json);
}

/* For an iteration, where the lap is a known number of them. */
static void put_baseline(gs_json *json, const gs_trials *trials, size_t course)
{
    const gs_values *times = &trials->unchanged.laps[course];
    if (!times->count) {
        gs_json_null(json, "baseline");
        return;
    }
    gs_time_range range = gs_measure_range(times);
    int64_t iterations = gs_max(1, trials->courses.at[course].iterations);
    gs_json_begin(json, "baseline");
    gs_json_integer(json, "expected_ns", range.median / iterations);
    gs_json_integer(json, "low_ns", range.low / iterations);
    gs_json_integer(json, "high_ns", range.high / iterations);
    put_times(json, "times_ns", times);
    put_times(json, "wall_ns", &trials->unchanged.wall);
    gs_json_end(json);
}

static void put_lap(gs_json *json, const gs_trials *trials, const gs_course *course)
{
    static const char *const counted[] = {"launches", "copies", "allocations"};
    static const char *const scopes[] = {[GS_SCOPE_LOOP] = "loop",
                                         [GS_SCOPE_WINDOW] = "window",
                                         [GS_SCOPE_OTHER_LOOP] = "other-loop"};
    gs_json_begin(json, NULL);
    gs_json_text(json, "scope", scopes[course->scope]);
    gs_json_text(json, "counted", counted[course->lap.counted]);
    gs_json_integer(json, "first", course->lap.first);
    gs_json_integer(json, "last", course->lap.last);
    if (course->iterations)
        gs_json_integer(json, "iterations", course->iterations);
    else
        gs_json_null(json, "iterations");
    gs_json_integer(json, "pause_ns", course->lap.pause);
    gs_json_bool(json, "waits", course->lap.waits);
    gs_json_bool(json, "rough", course->rough);
    put_baseline(json, trials, (size_t)(course - trials->courses.at));
    gs_json_end(json);
}

static void put_fix(gs_json *json, const char *rule, const char *fix_id, const gs_site *site)
{
    gs_json_text(json, "rule", rule);
    gs_json_text(json, "fix_id", fix_id);
    for (size_t i = 0; i < gs_finding_record.count; i++)
        if (gs_finding_record.fields[i].offset == offsetof(gs_finding, site))
            gs_json_record(json, "site", gs_finding_record.fields[i].record, site);
}

static void put_experiments(gs_json *json, const gs_trials *trials, const gs_trial *trial)
{
    unsigned listed = 0;
    int64_t changed = 0;
    gs_plan plan = gs_trials_plan(trials, trial->parts, 0);
    gs_json_begin_list(json, "experiments");
    GS_EACH(experiment, plan.experiments) {
        if (listed >> experiment->kind & 1)
            continue;
        listed |= 1U << experiment->kind;
        changed += trial->tally.changed[experiment->kind];
        gs_json_text(json, NULL, gs_experiment_name(experiment->kind));
    }
    gs_json_end_list(json);
    gs_plan_free(&plan);
    gs_json_begin_list(json, "parts");
    for (size_t i = 0; i < trials->count; i++)
        if (trial->parts >> i & 1)
            gs_json_integer(json, NULL, (int64_t)i);
    gs_json_end_list(json);
    gs_json_integer(json, "changed", changed);
    if (!(listed >> GS_EXPERIMENT_GRAPH & 1))
        return;
    gs_json_integer(json, "graphs_built", trial->tally.graphs_built);
    gs_json_integer(json, "graphs_launched", trial->tally.graphs_launched);
    gs_json_integer(json, "nodes_patched", trial->tally.nodes_patched);
}

static void put_trial(gs_json *json, const gs_trials *trials, const gs_trial *trial)
{
    const gs_trial_outcome *outcome = &trial->outcome;
    gs_json_begin(json, NULL);
    put_experiments(json, trials, trial);
    put_fix(json, trial->rule, trial->fix_id, &trial->site);
    gs_json_bool(json, "together", trial->together);
    gs_json_integer(json, "lap", (int64_t)trial->course);
    if (trial->predicted > 0)
        gs_json_real(json, "predicted", trial->predicted);
    else
        gs_json_null(json, "predicted");
    gs_json_bool(json, "ceiling", trial->ceiling);
    if (outcome->effect) {
        gs_json_begin(json, "measured");
        gs_json_real(json, "low", outcome->low);
        gs_json_real(json, "expected", outcome->expected);
        gs_json_real(json, "high", outcome->high);
        gs_json_end(json);
    } else {
        gs_json_null(json, "measured");
    }
    gs_json_text(json, "effect", gs_trial_effect_name(outcome->effect));
    gs_json_text(json, "result", gs_trial_result_name(outcome->result));
    gs_json_text(json, "why", outcome->why);
    gs_arena arena = {0};
    gs_json_text(json, "assumes", gs_trials_assumptions(trials, trial->parts, &arena));
    gs_arena_free(&arena);
    gs_json_bool(json, "saved", trial->saved);
    put_times(json, "times_ns", &trial->times.laps[trial->course]);
    put_times(json, "wall_ns", &trial->times.wall);
    put_times(json, "unchanged_times_ns", &trial->unchanged->laps[trial->course]);
    put_times(json, "unchanged_wall_ns", &trial->unchanged->wall);
    gs_json_end(json);
}

void gs_show_json(FILE *stream, const gs_trials *trials)
{
    gs_json json = gs_json_open(stream, GS_JSON_INDENTED);
    gs_json_begin_document(&json, "try");
    if (trials->checked)
        gs_json_bool(&json, "repeatable", !trials->unsteady);
    else
        gs_json_null(&json, "repeatable");
    gs_json_integer(&json, "runs", trials->rounds);
    gs_json_integer(&json, "program_runs", trials->runs);
    put_baseline(&json, trials, 0);
    gs_json_begin_list(&json, "laps");
    GS_EACH(course, trials->courses)
        put_lap(&json, trials, course);
    gs_json_end_list(&json);
    gs_json_begin_list(&json, "trials");
    for (size_t i = 0; i < trials->count; i++)
        put_trial(&json, trials, &trials->at[i]);
    gs_json_end_list(&json);
    gs_json_begin_list(&json, "untried");
    GS_EACH(untried, trials->untried) {
        gs_json_begin(&json, NULL);
        put_fix(&json, untried->finding->rule, untried->finding->fix_id, &untried->finding->site);
        gs_json_text(&json, "why", untried->why);
        gs_json_end(&json);
    }
    gs_json_end_list(&json);
    gs_json_end(&json);
    gs_json_close(&json);
}
