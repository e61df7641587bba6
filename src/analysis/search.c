#include "analysis/search.h"

#include "findings/finding.h"
#include "model/place.h"
#include "replay/limit.h"

#include <stdlib.h>

enum {
    MOST_CANDIDATES = 12,
    LEAST_REPEATS = 20,
    NAMED_PLACES = 3
};
/* A cause that touches less of the time than this is not worth a word. */
#define NEGLIGIBLE 0.005

int64_t gs_search_try(const gs_search *search, const gs_candidate *first,
                      const gs_candidate *second)
{
    gs_dag edited;
    gs_dag_copy(&edited, search->dag);
    first->fix->edit(&edited, first);
    if (second)
        second->fix->edit(&edited, second);
    int64_t saved = search->replay->time - gs_replay_time(&edited);
    gs_dag_free(&edited);
    return gs_max(0, saved);
}

static void free_candidate(gs_candidate *candidate)
{
    free(candidate->steps.at);
    gs_tally_free(&candidate->places);
}

static int64_t least_affected(const gs_search *search)
{
    gs_values affected = {0};
    GS_EACH(candidate, search->candidates)
        GS_PUSH(affected, -candidate->affected);
    int64_t least =
        -gs_values_quantile(&affected, gs_share(MOST_CANDIDATES, (int64_t)affected.count), 0);
    free(affected.at);
    return gs_max(least, gs_scale(search->replay->time, NEGLIGIBLE) + 1);
}

/* In a paced loop, what strikes only now and then is a matter of deadlines, not of the mean. */
static bool is_jitter(const gs_dag *dag, const gs_candidate *candidate)
{
    return dag->slice.loop && dag->slice.loop->paced &&
           3 * (size_t)gs_tally_top(&candidate->places).count < dag->slice.iterations;
}

/* Beside the main loop, only what a line does again and again is more than set-up or tear-down. */
static bool is_start_up(const gs_dag *dag, const gs_candidate *candidate)
{
    return !dag->slice.loop && gs_model_main_loop(dag->model) &&
           gs_tally_top(&candidate->places).count < LEAST_REPEATS;
}

/* An occurrence from the middle of the slice, where no start-up lies beside it. */
static const gs_step *choose_instance(const gs_dag *dag, const gs_candidate *candidate)
{
    const gs_step *lead = gs_candidate_lead(candidate, dag);
    GS_EACH_STEP(step, dag, candidate)
        if (2 * (size_t)step->iteration + 1 >= dag->slice.iterations &&
            gs_step_place_key(dag, step) == gs_step_place_key(dag, lead))
            return step;
    return lead;
}

void gs_search_run(gs_search *search, gs_analysis *analysis, gs_map *retired)
{
    search->busy = gs_replay_busy(search->replay, search->dag);
    for (const gs_rule *rule = gs_rules; rule->name; rule++)
        if (rule->propose)
            rule->propose(search);

    int64_t least = least_affected(search);
    size_t kept = 0;
    GS_EACH(candidate, search->candidates) {
        bool wanted = (candidate->affected >= least ||
                       (candidate->fix->suspect && candidate->affected > 0)) &&
                      !is_jitter(search->dag, candidate) && !is_start_up(search->dag, candidate) &&
                      kept < (size_t)2 * MOST_CANDIDATES &&
                      gs_map_get(retired, candidate->key) == GS_NONE;
        if (wanted && gs_finding_is_suppressed(
                          search->model->settings, candidate->fix->rule,
                          gs_step_site(search->dag, gs_candidate_lead(candidate, search->dag)))) {
            gs_map_set(retired, candidate->key, 0);
            analysis->suppressed += !candidate->fix->last_resort;
            wanted = false;
        }
        if (wanted)
            search->candidates.at[kept++] = *candidate;
        else
            free_candidate(candidate);
    }
    search->candidates.count = kept;
    GS_EACH(candidate, search->candidates)
        candidate->saved = gs_search_try(search, candidate, NULL);
}

void gs_search_free(gs_search *search)
{
    GS_EACH(candidate, search->candidates)
        free_candidate(candidate);
    free(search->candidates.at);
    free(search->busy.at);
    gs_map_free(&search->index);
}

static int64_t copy_direction(const gs_model *model, uint32_t call)
{
    const gs_trace *trace = model->trace;
    uint32_t op = trace->calls.at[call].op;
    return op == GS_NONE ? GS_DIRECTION_NONE : gs_op_shape(trace, &trace->ops.at[op])->direction;
}

/* The window's calls like this one: all of them, and those that waited. */
static void count_alike(const gs_model *model, uint32_t like, int64_t *calls, int64_t *waited)
{
    uint16_t api = model->trace->calls.at[like].api;
    uint32_t line = gs_model_site(model, like)->line_id;
    /* With no lines to tell them apart, other threads' calls are not known to be the same. */
    bool any_thread = gs_place_known(&gs_model_site(model, like)->place);
    for (uint32_t i = model->first_call; i < model->end_call; i++) {
        if (!any_thread && model->trace->calls.at[i].thread != model->trace->calls.at[like].thread)
            continue;
        if (model->trace->calls.at[i].api != api || gs_model_site(model, i)->line_id != line ||
            model->waits[i].kind == GS_WAIT_SPIN ||
            copy_direction(model, i) != copy_direction(model, like))
            continue;
        ++*calls;
        *waited += model->waits[i].kind == GS_WAIT_HIDDEN || model->waits[i].kind == GS_WAIT_SYNC;
    }
}

static void add_other_places(gs_finding *finding, const gs_search *search,
                             const gs_candidate *candidate)
{
    const gs_dag *dag = search->dag;
    uint32_t line = gs_step_site(dag, gs_candidate_lead(candidate, dag))->line_id;
    gs_tally lines = {0};
    GS_EACH(entry, candidate->places.entries) {
        const gs_site *site = gs_step_site(dag, &dag->steps.at[entry->first]);
        if (site->line_id != line)
            gs_tally_add(&lines, site->line_id, entry->first, entry->total);
    }
    gs_tally_sort(&lines);
    const char *list = NULL;
    int64_t unnamed = 0;
    GS_EACH(entry, lines.entries) {
        const gs_step *step = &dag->steps.at[entry->first];
        const gs_place *place = &gs_step_site(dag, step)->place;
        if (entry - lines.entries.at >= NAMED_PLACES || !gs_place_known(place))
            unnamed++;
        else
            list = gs_arena_print(search->arena, "%s%s%s at %s", list ? list : "", list ? ", " : "",
                                  gs_call_name(dag->model, step->call), gs_place_text(place).text);
    }
    if (list && unnamed)
        list = gs_arena_print(search->arena, "%s and %lld more", list, (long long)unnamed);
    if (list)
        gs_facts_add(&finding->facts, search->arena, "others", "%s", list);
    gs_tally_free(&lines);
}

gs_finding gs_candidate_describe(const gs_candidate *candidate, const gs_search *search, bool helps)
{
    const gs_dag *dag = search->dag;
    const gs_step *lead = choose_instance(dag, candidate);
    gs_tally_entry top = gs_candidate_top(candidate, dag);
    gs_arena *arena = search->arena;
    gs_finding finding = {
        .rule = candidate->fix->rule,
        .affected = gs_scale(gs_min(candidate->affected, search->replay->time), dag->slice.weight)};
    gs_finding_also(&finding, candidate->fix->also);
    gs_finding_place(&finding, arena, dag->model, lead->call);
    gs_finding_word(&finding, arena, candidate->fix->wording, helps);

    int64_t waited = 0;
    count_alike(dag->model, lead->call, &finding.count, &waited);
    if (waited)
        gs_facts_count(&finding.facts, arena, "waited", waited);
    gs_facts_time(&finding.facts, arena, "each", top.total / top.count);
    gs_facts_time(&finding.facts, arena, "affected",
                  candidate->affected / (int64_t)dag->slice.iterations);
    if (dag->slice.loop)
        gs_facts_flag(&finding.facts, "in_loop");
    if (dag->slice.loop && gs_candidate_reach(candidate, dag) > 0.9)
        gs_facts_flag(&finding.facts, "always");
    if (finding.site.via)
        gs_facts_flag(&finding.facts, "library");
    if (gs_trace_uses_managed_memory(dag->model->trace))
        gs_facts_flag(&finding.facts, "managed");
    add_other_places(&finding, search, candidate);
    if (candidate->fix->describe)
        candidate->fix->describe(&finding, search, candidate);
    return finding;
}
