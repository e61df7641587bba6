#include "trial/predict.h"

#include "analysis/describe.h"
#include "analysis/search.h"
#include "analysis/what_if.h"
#include "findings/stalls.h"
#include "model/thresholds.h"
#include "trial/laps.h"

#include <stdlib.h>
#include <string.h>

#define GRAPH (1U << GS_EXPERIMENT_GRAPH)
#define NO_WAIT (1U << GS_EXPERIMENT_NO_WAIT)

/* The library keeps any wait that is needed, and builds no graph that would not repay. */
static const struct {
    const char *fix_id;
    unsigned kinds;
} loose_fixes[] = {
    {"unblock-graph", NO_WAIT | GRAPH},
    {"remove-all-waits", NO_WAIT},
    {"fuse", GRAPH},
};

unsigned gs_fix_kinds(const char *fix_id, bool *loose)
{
    gs_experiment_kind kind = gs_experiment_of_fix(fix_id, NULL);
    *loose = kind == GS_EXPERIMENT_KINDS;
    for (size_t i = 0; *loose && fix_id && i < GS_COUNT(loose_fixes); i++)
        if (strcmp(loose_fixes[i].fix_id, fix_id) == 0)
            return loose_fixes[i].kinds;
    return *loose ? 0 : 1U << kind;
}

typedef struct {
    gs_what_if what_if;
    gs_times unfixed;
    int round;
    bool ceiling;
    gs_arena arena;
} workbench;

/* The experiment drops syncs. It cannot make a blocking copy asynchronous. */
static void narrow_to_syncs(gs_candidate *candidate, const gs_what_if *what_if)
{
    const gs_dag *dag = &what_if->dags[GS_LIKELIEST];
    size_t kept = 0;
    GS_EACH(index, candidate->steps)
        if (*index != GS_NONE && gs_step_is_sync(dag, &dag->steps.at[*index]))
            candidate->steps.at[kept++] = *index;
    if (kept == candidate->steps.count)
        return;
    candidate->steps.count = kept;
    candidate->charge = 0;
    gs_tally_free(&candidate->places);
    candidate->places = (gs_tally){0};
    GS_EACH(index, candidate->steps)
        gs_tally_add(&candidate->places, gs_step_place_key(dag, &dag->steps.at[*index]), *index, 1);
    candidate->saved =
        kept ? what_if->replay.time - gs_what_if_try(what_if, candidate).of[GS_LIKELIEST] : 0;
}

static gs_search search_round(workbench *bench)
{
    const gs_what_if *what_if = &bench->what_if;
    gs_search search = {what_if->subject->model, what_if->subject, &what_if->dags[GS_LIKELIEST],
                        &what_if->replay,        &what_if->path,   .arena = &bench->arena,
                        .round = bench->round};
    gs_map retired = {0};
    gs_search_run(&search, &retired);
    gs_map_free(&retired);
    GS_EACH(candidate, search.candidates) {
        bool loose;
        if (gs_fix_kinds(candidate->fix->id, &loose) == NO_WAIT && loose)
            narrow_to_syncs(candidate, what_if);
    }
    return search;
}

static bool is_fix_of(const gs_candidate *candidate, const gs_dag *dag, const gs_trial *trial)
{
    return strcmp(candidate->fix->id, trial->fix_id) == 0 && candidate->steps.count &&
           gs_indexes_have(&trial->calls, gs_candidate_lead(candidate, dag)->call);
}

static bool make_fix(workbench *bench, const gs_trial *trial)
{
    gs_search search = search_round(bench);
    const gs_candidate *found = NULL;
    GS_EACH(candidate, search.candidates)
        if (!found && is_fix_of(candidate, search.dag, trial))
            found = candidate;
    if (found) {
        bench->ceiling |= trial->loose || found->applicable != GS_APPLICABLE_YES;
        gs_what_if_apply(&bench->what_if, found);
        bench->round++;
    }
    gs_search_free(&search);
    return found && bench->what_if.replay.time < GS_TIME_LIMIT;
}

/* Graphs come last, since other fixes take away what cuts them short. Close it even on failure. */
static bool open_bench(workbench *bench, const gs_trials *trials, const gs_subject *subject,
                       gs_trial_set parts)
{
    *bench = (workbench){0};
    if (!subject->model || !gs_what_if_start(&bench->what_if, subject))
        return false;
    bench->unfixed = bench->what_if.times;
    for (unsigned graphs = 0; graphs <= GRAPH; graphs += GRAPH) {
        for (size_t i = 0; i < trials->count; i++) {
            const gs_trial *part = &trials->at[i];
            if (!(parts >> i & 1) || (gs_trials_kinds(trials, 1U << i) & GRAPH) != graphs)
                continue;
            if (!part->subject.model || part->subject.loop != subject->loop ||
                part->subject.span.start != subject->span.start || !make_fix(bench, part))
                return false;
        }
    }
    return true;
}

static void close_bench(workbench *bench)
{
    gs_what_if_free(&bench->what_if);
    gs_arena_free(&bench->arena);
}

gs_speedup gs_trials_replay(const gs_trials *trials, gs_trial_set parts)
{
    workbench bench;
    gs_speedup speedup = {0};
    if (open_bench(&bench, trials, &trials->at[__builtin_ctz(parts)].subject, parts)) {
        speedup = gs_what_if_speedup(&bench.what_if, bench.unfixed, bench.what_if.times, false);
        speedup.ceiling = bench.ceiling || gs_what_if_misses(&bench.what_if);
    }
    close_bench(&bench);
    return speedup;
}

/* A graph from outside leaves the host's code to run. Eager loading also loads what is never used,
 * and sets up no library. */
static bool falls_short(const gs_trial *trial)
{
    return trial->host_code || (trial->own.experiments.count &&
                                trial->own.experiments.at->settings & GS_SET_EAGER_LOADING);
}

void gs_trial_predict(const gs_trials *trials, gs_trial *trial)
{
    const gs_trial *first = &trials->at[__builtin_ctz(trial->parts)];
    bool as_reported = trial->parts == gs_trial_bit(trials, trial) && trial->finding &&
                       !trial->finding->speedup.follows && !trial->loose;
    if (!first->subject.model)
        return;
    gs_speedup speedup =
        as_reported ? trial->finding->speedup : gs_trials_replay(trials, trial->parts);
    trial->predicted = gs_course_predict(&trials->courses.at[trial->course], first->subject.model,
                                         &speedup, trial->together ? &first->calls : &trial->calls);
    trial->ceiling = speedup.ceiling || trial->loose || trials->courses.at[trial->course].shared;
    for (size_t i = 0; i < trials->count; i++)
        trial->ceiling |= trial->parts >> i & 1 && falls_short(&trials->at[i]);
    trial->ceiling &= trial->predicted > 0;
}

/* A fix that the experiment makes whole goes before one that it may not. */
static const gs_candidate *best_with(const gs_search *search, gs_experiment_kind kind,
                                     int64_t least)
{
    const gs_candidate *best = NULL;
    int64_t most = 0;
    GS_EACH(candidate, search->candidates) {
        bool loose;
        if (!(gs_fix_kinds(candidate->fix->id, &loose) >> kind & 1) || candidate->saved < least)
            continue;
        bool needed = candidate->applicable == GS_APPLICABLE_NO && !candidate->fix->clears_blockers;
        int64_t worth = gs_worth(candidate->saved, loose || needed);
        if (!best || worth > most) {
            best = candidate;
            most = worth;
        }
    }
    return best;
}

gs_trial gs_trials_discover(const gs_trials *trials, const gs_subject *subject,
                            gs_trial_set earlier, gs_experiment_kind kind, double least)
{
    workbench bench;
    gs_trial trial = {.subject = *subject};
    if (open_bench(&bench, trials, subject, earlier)) {
        gs_search search = search_round(&bench);
        int64_t time = bench.what_if.replay.time + bench.what_if.outside;
        const gs_candidate *best =
            best_with(&search, kind, gs_scale(time, least / (1 + least)) + 1);
        if (best) {
            uint32_t lead = gs_candidate_lead(best, search.dag)->call;
            trial.rule = best->fix->rule;
            trial.fix_id = best->fix->id;
            trial.call = gs_call_name(subject->model, lead);
            trial.site = *gs_model_site(subject->model, lead);
            trial.calls = gs_describe_calls(best, search.dag);
        }
        gs_search_free(&search);
    }
    close_bench(&bench);
    return trial;
}
