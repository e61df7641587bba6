#include "analysis/rank.h"

#include "analysis/picture.h"
#include "analysis/search.h"
#include "findings/finding.h"
#include "model/place.h"
#include "replay/what_if.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROUNDS = 6
};
/* A fix that needs unproven independence gets no figure beside a certain one that gains this. */
#define CERTAIN_GAIN 0.1
/* A fix that only other fixes make possible rests on their figures too, so it must gain this. */
#define LATER_GAIN 0.2
/* After a large fix, a tiny saving can be a large share of what is left. */
#define LEAST_SAVING 0.015
/* A cause that takes less of the time than this looks guilty to nobody. */
#define LOOKS_GUILTY 0.02

/* A candidate of an earlier round. */
typedef struct {
    uint64_t key;
    const char *rule;
} rival;

typedef struct {
    gs_analysis *analysis;
    const gs_model *model;
    gs_what_if what_if;
    gs_times unfixed;
    bool main;
    gs_map retired;
    gs_map first_round; /* the fixes that gain by themselves */
    gs_map futile;      /* from a candidate's key to its entry in no_gain */
    GS_LIST(rival) rivals;
    size_t fixes;
} ranking;

static double gain(const ranking *r, const gs_candidate *candidate)
{
    int64_t time = r->what_if.replay.time + r->what_if.outside;
    return gs_share(time, gs_max(1, time - candidate->saved)) - 1;
}

static bool gains(const ranking *r, const gs_candidate *candidate)
{
    return gain(r, candidate) >= fmax(r->model->settings->min_gain, candidate->min_gain) &&
           candidate->saved > gs_scale(r->unfixed.of[GS_LIKELIEST], LEAST_SAVING);
}

static bool is_open(const ranking *r, const gs_candidate *candidate)
{
    if (gs_map_get(&r->retired, candidate->key) != GS_NONE || !gains(r, candidate))
        return false;
    return gs_map_get(&r->first_round, candidate->key) != GS_NONE ||
           (!candidate->fix->no_advice && gain(r, candidate) >= LATER_GAIN);
}

/* A fix that names a call is better advice than a larger figure for the same idle time. */
static const gs_candidate *yield(const ranking *r, const gs_search *search,
                                 const gs_candidate *general)
{
    const gs_candidate *best = general;
    GS_EACH(other, search->candidates) {
        if (general->fix->yields == 0 || other->fix->ceiling ||
            (other->fix->yields > 0 && !general->fix->ceiling) || other->fix->last_resort ||
            !is_open(r, other) || other->saved < gs_scale(general->saved, general->fix->yields) ||
            (best != general && other->saved <= best->saved))
            continue;
        int64_t common = general->saved + other->saved - gs_search_try(search, other, general);
        if (common >= gs_scale(general->saved, general->fix->yields))
            best = other;
    }
    return best == general ? general : yield(r, search, best);
}

static const gs_candidate *best_of(const ranking *r, const gs_search *search, bool unproven,
                                   bool last_resort)
{
    const gs_candidate *best = NULL;
    GS_EACH(candidate, search->candidates)
        if (candidate->fix->unproven == unproven && candidate->fix->last_resort == last_resort &&
            is_open(r, candidate) && (!best || candidate->saved > best->saved + best->saved / 100))
            best = candidate;
    return best ? yield(r, search, best) : NULL;
}

static const gs_candidate *choose(ranking *r, const gs_search *search)
{
    const gs_candidate *best = best_of(r, search, false, false);
    if (!best && search->round == 0)
        best = best_of(r, search, false, true);
    const gs_candidate *unproven = best_of(r, search, true, false);
    if (!unproven)
        return best;
    if (!best || (gain(r, best) < CERTAIN_GAIN && unproven->saved > best->saved))
        return unproven;
    if (unproven->fix->follows)
        return best;
    if (r->main)
        GS_PUSH(r->analysis->findings, gs_candidate_describe(unproven, search, true));
    gs_map_set(&r->retired, unproven->key, 0);
    return best;
}

static bool has_step(const gs_candidate *candidate, const gs_dag *dag, const gs_step *wanted)
{
    GS_EACH_STEP(step, dag, candidate)
        if (step == wanted)
            return true;
    return false;
}

/* One cause is one finding: other fixes for the same calls, and those that gave way, are merged. */
static void absorb(ranking *r, const gs_search *search, const gs_candidate *winner,
                   gs_finding *finding)
{
    const gs_dag *dag = search->dag;
    r->rivals.count = 0;
    GS_EACH(other, search->candidates) {
        if (other->fix->last_resort || other->fix->unproven || other->fix->no_advice)
            continue;
        bool same_calls = !other->fix->ceiling && !winner->fix->ceiling &&
                          has_step(winner, dag, gs_candidate_lead(other, dag)) &&
                          (winner->fix->edit == other->fix->edit ||
                           has_step(other, dag, gs_candidate_lead(winner, dag)));
        bool gave_way = is_open(r, other) && other->fix->yields > 0 &&
                        strcmp(other->fix->rule, winner->fix->rule) != 0 &&
                        other->saved > winner->saved - winner->saved / 100 &&
                        (!other->fix->ceiling || other->saved < 2 * winner->saved);
        bool same_line = other->fix == winner->fix && winner->fix->ceiling &&
                         gs_step_site(dag, gs_candidate_lead(other, dag))->line_id ==
                             gs_step_site(dag, gs_candidate_lead(winner, dag))->line_id;
        if (same_calls || gave_way || same_line) {
            gs_finding_also(finding, other->fix->rule);
            gs_map_set(&r->retired, other->key, 0);
        } else if (is_open(r, other)) {
            GS_PUSH(r->rivals, (rival){other->key, other->fix->rule});
        }
    }
    gs_map_set(&r->retired, winner->key, 0);
}

/* A fix that gained before the last one was applied, and no longer does, saw the same cause. */
static void absorb_spent_rivals(ranking *r, const gs_search *search)
{
    GS_EACH(earlier, r->rivals) {
        bool spent = true;
        GS_EACH(candidate, search->candidates)
            spent &= candidate->key != earlier->key || !gains(r, candidate);
        if (spent)
            gs_finding_also(&r->analysis->findings.at[r->analysis->findings.count - 1],
                            earlier->rule);
    }
}

static void list_futile(ranking *r, const gs_search *search)
{
    gs_findings *no_gain = &r->analysis->no_gain;
    GS_EACH(candidate, search->candidates) {
        if (gain(r, candidate) >= r->model->settings->min_gain || candidate->fix->last_resort ||
            (candidate->fix->ceiling && !candidate->fix->unproven) ||
            gs_map_get(&r->retired, candidate->key) != GS_NONE ||
            (r->what_if.dags->slice.loop && !candidate->fix->suspect &&
             gs_share(candidate->affected, search->replay->time) < LOOKS_GUILTY))
            continue;
        gs_finding finding = gs_candidate_describe(candidate, search, false);
        finding.speedup = gs_what_if_saving(&r->what_if, candidate->saved);
        finding.saved = gs_scale(candidate->saved, search->dag->slice.weight);
        gs_facts_percent(&finding.facts, search->arena, "gain",
                         fmax(1e-6, floor(100 * gain(r, candidate)) / 100));
        gs_map_set(&r->futile, candidate->key, (uint32_t)no_gain->count);
        GS_PUSH(*no_gain, finding);
    }
}

/* What is futile by itself can start to matter once another fix is in. */
static void qualify_futile(ranking *r, const gs_search *search)
{
    GS_EACH(candidate, search->candidates) {
        uint32_t entry = gs_map_get(&r->futile, candidate->key);
        if (entry == GS_NONE || !gains(r, candidate))
            continue;
        gs_facts_percent(&r->analysis->no_gain.at[entry].facts, search->arena, "later_gain",
                         gain(r, candidate));
        gs_map_set(&r->retired, candidate->key, 0);
    }
}

static void say_what_follows(gs_finding *finding, gs_arena *arena, const gs_what_if *what_if)
{
    static const char *const keys[] = {[GS_BOUND_BY_KERNELS] = "then.kernels",
                                       [GS_BOUND_BY_COPIES] = "then.copies",
                                       [GS_BOUND_BY_HOST_CODE] = "then.host-code",
                                       [GS_BOUND_BY_CALLS] = "then.calls"};
    const gs_model *model = what_if->dags->model;
    gs_bound bound = gs_replay_bound(&what_if->replay, &what_if->dags[GS_LIKELIEST]);
    if (bound.call == GS_NONE && bound.shape == GS_NONE)
        return;
    finding->then.key = keys[bound.kind];
    gs_facts_percent(&finding->facts, arena, "then_share", bound.share);
    gs_facts_add(&finding->facts, arena, "then_what", "%s",
                 bound.call == GS_NONE
                     ? gs_shape_text(&model->trace->shapes.at[bound.shape]).text
                     : gs_call_api(model->trace, &model->trace->calls.at[bound.call])->name);
    if (bound.call != GS_NONE)
        gs_facts_place(&finding->facts, arena, "then_place",
                       &gs_model_site(model, bound.call)->place);
}

static gs_finding apply(ranking *r, const gs_search *search, const gs_candidate *winner,
                        gs_finding finding)
{
    gs_what_if *what_if = &r->what_if;
    gs_times before = what_if->times;
    if (r->model->settings->pictures)
        finding.before = gs_picture_draw(search->arena, search->dag, winner);
    gs_what_if_apply(what_if, winner);
    if (r->model->settings->pictures)
        finding.after = gs_picture_draw(search->arena, search->dag, winner);
    finding.speedup = gs_what_if_speedup(what_if, before, what_if->times);
    finding.speedup.ceiling = winner->fix->ceiling;
    finding.saved = gs_scale(winner->saved, search->dag->slice.weight);
    /* Its figure counts on the fixes before it, so it must not be listed above them. */
    if (r->fixes++ > 0) {
        finding.saved = gs_min(finding.saved,
                               r->analysis->findings.at[r->analysis->findings.count - 1].saved - 1);
        finding.speedup.follows = true;
    }
    finding.together = r->main;
    if (r->main) {
        say_what_follows(&finding, search->arena, what_if);
    } else if (search->dag->slice.loop) {
        finding.then.key = "then.other-loop";
        gs_facts_thread(&finding.facts, search->arena, "loop_thread",
                        &r->model->trace->threads.at[search->dag->slice.loop->thread]);
    }
    return finding;
}

/* False when no fix is left. */
static bool run_round(ranking *r, int round)
{
    gs_search search = {.model = r->model,
                        .dag = &r->what_if.dags[GS_LIKELIEST],
                        .replay = &r->what_if.replay,
                        .arena = &r->analysis->arena,
                        .round = round};
    gs_search_run(&search, r->analysis, &r->retired);
    GS_EACH(candidate, search.candidates)
        if (round == 0 && gains(r, candidate) && !candidate->fix->no_advice)
            gs_map_set(&r->first_round, candidate->key, 0);
    absorb_spent_rivals(r, &search);
    qualify_futile(r, &search);
    const gs_candidate *winner = choose(r, &search);
    gs_finding finding = {0};
    if (winner) {
        finding = gs_candidate_describe(winner, &search, true);
        absorb(r, &search, winner, &finding);
    }
    if (round == 0 && r->main)
        list_futile(r, &search);
    if (winner) {
        finding = apply(r, &search, winner, finding);
        GS_PUSH(r->analysis->findings, finding);
    }
    gs_search_free(&search);
    return winner;
}

static void run_rounds(ranking *r)
{
    r->unfixed = r->what_if.times;
    for (int round = 0; round < MOST_ROUNDS && run_round(r, round); round++) {
        if (!r->main)
            continue;
        gs_speedup *all = &r->analysis->together_all;
        bool ceiling = all->ceiling ||
                       r->analysis->findings.at[r->analysis->findings.count - 1].speedup.ceiling;
        *all = gs_what_if_speedup(&r->what_if, r->unfixed, r->what_if.times);
        all->ceiling = ceiling;
        if (round < GS_SHOWN_FINDINGS)
            r->analysis->together_shown = *all;
    }
}

static void free_ranking(ranking *r)
{
    gs_what_if_free(&r->what_if);
    gs_map_free(&r->retired);
    gs_map_free(&r->first_round);
    gs_map_free(&r->futile);
    free(r->rivals.at);
}

bool gs_rank_main(gs_analysis *analysis, const gs_model *model, gs_bound *bound)
{
    const gs_loop *loop = gs_model_main_loop(model);
    ranking r = {.analysis = analysis, .model = model, .main = true};
    gs_slice slice = loop ? gs_slice_of_loop(model, loop) : gs_slice_of_span(model, model->window);
    bool known = gs_what_if_start(&r.what_if, model, slice);
    if (known) {
        const gs_dag *dag = &r.what_if.dags[GS_LIKELIEST];
        *bound = gs_replay_bound(&r.what_if.replay, dag);
        analysis->replay = (gs_replay_summary){true,
                                               model->costs.calibrated,
                                               dag->traced,
                                               r.what_if.replayed,
                                               r.what_if.replay.time,
                                               slice.first_call,
                                               slice.end_call};
        if (dag->doubtful && !gs_trace_meta(model->trace, "note.links"))
            gs_analysis_note(analysis, "note.unknown-events");
        run_rounds(&r);
    }
    free_ranking(&r);
    return known;
}

void gs_rank_beside(gs_analysis *analysis, const gs_model *model, gs_slice slice)
{
    ranking r = {.analysis = analysis, .model = model};
    if (gs_what_if_start(&r.what_if, model, slice))
        run_rounds(&r);
    free_ranking(&r);
}
