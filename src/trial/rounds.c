#include "trial/rounds.h"

#include "report/wording.h"
#include "trial/judge.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    gs_trials *trials;
    gs_runner *runner;
    gs_reference reference;
    int status; /* once it is not 0, nothing more is run */
} series;

typedef struct {
    const gs_trials *trials;
    gs_trial_set parts;
    const char *folder;
    bool checks;
} instructions;

static int export_orders(const void *context, gs_error *error)
{
    const instructions *given = context;
    gs_orders *orders = gs_alloc(1, sizeof *orders);
    snprintf(orders->folder, sizeof orders->folder, "%s", given->folder);
    orders->checks = given->checks;
    for (size_t i = 0; !given->checks && i < given->trials->courses.count; i++)
        orders->laps[orders->lap_count++] = given->trials->courses.at[i].lap;
    gs_plan plan = gs_trials_plan(given->trials, given->parts, 0);
    int result = gs_plan_export(&plan, orders, error);
    gs_plan_free(&plan);
    free(orders);
    return result;
}

int gs_rounds_rehearse(const gs_runner *runner, gs_error *error)
{
    static const gs_trials none;
    return gs_runner_rehearse(export_orders, &(instructions){&none, .folder = runner->folder},
                              error);
}

static void note_failure(series *s, gs_trial *trial, const gs_run *run, bool checks)
{
    gs_arena *arena = &s->trials->arena;
    const char *words = run->limit ? NULL : gs_runner_last_words(s->runner, arena);
    trial->timed = false;
    trial->outcome =
        (gs_trial_outcome){.result = run->limit ? GS_TRIAL_TIMED_OUT : GS_TRIAL_FAILED};
    gs_trial_remark(s->trials, trial, "%s %s%s%s", checks ? "the program" : "a timed run",
                    gs_run_end_text(run, arena), words ? ", after writing: " : "",
                    words ? words : "");
}

/* `trial` is NULL for the unchanged program. The caller frees the tallies. True if it succeeded. */
static bool run_once(series *s, gs_trial *trial, bool checks, gs_tallies *tallies, int64_t *wall)
{
    *tallies = (gs_tallies){0};
    if (s->status)
        return false;
    char label[64];
    const char *task = checks ? "checking" : "timing";
    if (trial && !trial->together)
        snprintf(label, sizeof label, "%s fix %td", task, trial - s->trials->at + 1);
    else
        snprintf(label, sizeof label, "%s %s", task,
                 trial ? "fixes together" : "the unchanged program");
    instructions given = {s->trials, trial ? trial->parts : 0, s->runner->folder, checks};
    gs_run run;
    gs_error error;
    s->status = gs_runner_run(s->runner, &(gs_run_request){label, !trial, export_orders, &given},
                              &run, &error);
    *tallies = gs_tallies_take(s->runner->folder);
    *wall = run.wall;
    if (s->status)
        gs_say("%s", error.message);
    else if (gs_run_failed(&run) && trial)
        note_failure(s, trial, &run, checks);
    else if (gs_run_failed(&run))
        s->status = gs_runner_give_up(s->runner, &run,
                                      checks ? "in a run that checks results" : "in a timed run");
    return !s->status && !gs_run_failed(&run);
}

static void check_unchanged(series *s)
{
    gs_tallies first, second;
    int64_t wall;
    run_once(s, NULL, true, &first, &wall);
    if (run_once(s, NULL, true, &second, &wall))
        s->reference = gs_judge_unchanged(s->trials, &first, &second);
    free(first.at);
    free(second.at);
}

static void time_once(series *s, gs_trial *trial, gs_timings *timings)
{
    gs_tallies tallies;
    int64_t wall;
    if (run_once(s, trial, false, &tallies, &wall)) {
        GS_PUSH(timings->wall, wall);
        for (size_t i = 0; i < s->trials->courses.count; i++) {
            int64_t time = gs_tallies_time(&tallies, &s->trials->courses.at[i], i);
            if (time > 0)
                GS_PUSH(timings->laps[i], time);
        }
    }
    free(tallies.at);
}

static int64_t count_timed(const gs_trials *trials, size_t first)
{
    int64_t count = 0;
    for (size_t i = first; i < trials->count; i++)
        count += trials->at[i].timed;
    return count;
}

/* Each round starts one further on, so that none always follows the same run or comes first. */
static void time_round(series *s, size_t first, gs_timings *unchanged, int64_t round)
{
    size_t turns = s->trials->count - first + 1;
    for (size_t turn = 0; turn < turns; turn++) {
        size_t step = round % 2 ? turns - 1 - turn : turn;
        size_t which = (step + (size_t)round / 2) % turns;
        gs_trial *trial = which ? &s->trials->at[first + which - 1] : NULL;
        if (trial ? trial->timed : count_timed(s->trials, first) > 0)
            time_once(s, trial, trial ? &trial->times : unchanged);
    }
}

/* The trials from `first` on. */
static void run_stage(series *s, size_t first, gs_timings *unchanged)
{
    gs_trials *trials = s->trials;
    for (gs_trial *trial = trials->at + first; trial < trials->at + trials->count; trial++) {
        gs_tallies tallies;
        int64_t wall;
        trial->unchanged = unchanged;
        if (run_once(s, trial, true, &tallies, &wall))
            gs_judge_results(trials, trial, &s->reference, &tallies);
        free(tallies.at);
    }
    for (int64_t round = 0; round < trials->rounds; round++) {
        s->runner->planned =
            s->runner->runs + (trials->rounds - round) * (count_timed(trials, first) + 1);
        time_round(s, first, unchanged, round);
    }
    for (size_t i = first; i < trials->count && !s->status; i++)
        if (trials->at[i].timed)
            gs_judge_times(trials, &trials->at[i]);
}

static int64_t runs_for(const gs_trials *trials, size_t count)
{
    return (int64_t)count + trials->rounds * ((int64_t)count + 1);
}

int gs_rounds_run(gs_trials *trials, gs_runner *runner)
{
    series s = {trials, runner};
    size_t alone = trials->count;
    int64_t runs = 2 + runs_for(trials, alone);
    runner->planned = runner->runs + runs;
    gs_say("%zu %s to try, so the program will run %" PRId64 "%s times: %zu to check results and "
           "%" PRId64 " to time it. A fix that fails its check is not timed.",
           alone, alone == 1 ? "fix" : "fixes", runs, runner->runs ? " more" : "", alone + 2,
           runs - (int64_t)alone - 2);
    if (alone > 1)
        gs_say("fixes that gain are then tried together, in %" PRId64 " more runs%s.",
               runs_for(trials, 1),
               gs_trials_are_proven(trials, UINT32_MAX)
                   ? ""
                   : gs_arena_print(&trials->arena, " or %" PRId64, runs_for(trials, 2)));
    check_unchanged(&s);
    run_stage(&s, 0, &trials->unchanged);
    if (!s.status)
        gs_judge_add_together(trials);
    if (trials->count > alone) {
        runner->planned = runner->runs + runs_for(trials, trials->count - alone);
        run_stage(&s, alone, &trials->unchanged_again);
    }
    return s.status;
}
