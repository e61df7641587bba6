#include "trial/choose.h"

#include "model/thresholds.h"
#include "trial/graph_fit.h"
#include "trial/laps.h"
#include "trial/places.h"
#include "trial/predict.h"
#include "util/spelling.h"

#include <stdlib.h>
#include <string.h>

#define ALL_KINDS ((1U << GS_EXPERIMENT_KINDS) - 1)
#define CLEARS_WAY (1U << GS_EXPERIMENT_NO_WAIT | 1U << GS_EXPERIMENT_REUSE)

typedef struct {
    gs_trials *trials;
    gs_job *job;
    const gs_model *model; /* the quoted process's, in which laps are laid */
    char *const *command;
    unsigned kinds; /* that may be tried */
    bool asked;     /* by name */
    gs_trial *elsewhere;
} chooser;

int gs_trials_parse_only(const char *names, unsigned *kinds, gs_error *error)
{
    gs_arena arena = {0};
    int result = 0;
    *kinds = 0;
    for (char *rest = gs_arena_copy(&arena, names); rest && result == 0;) {
        gs_spelling spelling = {.typed = strsep(&rest, ",")};
        gs_experiment_kind kind = 0;
        for (; kind < GS_EXPERIMENT_KINDS && strcmp(gs_experiment_name(kind), spelling.typed) != 0;
             kind++)
            gs_spelling_offer(&spelling, gs_experiment_name(kind));
        *kinds |= 1U << kind;
        if (kind == GS_EXPERIMENT_KINDS)
            result = gs_fail(error, GS_BAD_CALL, "--only has '%s', which is no experiment. %s",
                             spelling.typed, gs_spelling_hint(&spelling));
    }
    gs_arena_free(&arena);
    return result;
}

static gs_subject headline_of(const gs_model *model)
{
    const gs_loop *loop = gs_model_main_loop(model);
    return (gs_subject){model, loop, loop ? loop->steady : model->window.span, true, false};
}

static gs_subject subject_of(const gs_model *model, const gs_finding *finding)
{
    gs_scope scope = finding->speedup.scope;
    if (!finding->speedup.known || scope == GS_SCOPE_LOOP ||
        (scope == GS_SCOPE_WINDOW && !model->loops.has_main))
        return headline_of(model);
    int64_t time = finding->instance.start;
    const gs_phase *phase = &model->phases.at[gs_phases_find(&model->phases, time)];
    gs_subject subject = {model, NULL, phase->span, false, false};
    if (scope == GS_SCOPE_WINDOW || !finding->calls.count)
        return subject;
    uint32_t thread = model->trace->calls.at[finding->calls.at[finding->calls.count / 2]].thread;
    if (phase->loop != GS_NONE && gs_loop_has_thread(&model->loops.list.at[phase->loop], thread))
        subject.loop = &model->loops.list.at[phase->loop];
    GS_EACH(loop, model->loops.list)
        if (!subject.loop && loop->parent == GS_NONE && gs_loop_has_thread(loop, thread) &&
            loop->span.start <= time && time < loop->span.end)
            subject = (gs_subject){model, loop, .beside = true};
    subject.span = subject.loop ? subject.loop->steady : subject.span;
    return subject;
}

static void add_experiments(const chooser *c, gs_trial *trial, const gs_subject *subject)
{
    unsigned kinds = gs_fix_kinds(trial->fix_id, &trial->loose) & c->kinds;
    for (gs_experiment_kind kind = GS_EXPERIMENT_KINDS; kind-- > 0;) {
        gs_experiment experiment = {.kind = kind};
        if (!(kinds >> kind & 1))
            continue;
        if (kind == GS_EXPERIMENT_SETTINGS)
            gs_experiment_of_fix(trial->fix_id, &experiment.settings);
        else if (!gs_places_fill(&experiment, subject->model, &trial->calls, c->command,
                                 &c->trials->arena))
            continue;
        if (kind == GS_EXPERIMENT_GRAPH)
            trial->host_code =
                gs_graph_fit(&experiment, subject->model, subject->loop, &trial->calls);
        GS_PUSH(trial->own.experiments, experiment);
    }
}

/* A merged finding borrows its lists from the process that it came from. */
static const gs_finding *find_original(const gs_analysis *analysis, const gs_finding *merged)
{
    GS_EACH(finding, analysis->findings)
        if (finding->facts.at == merged->facts.at && finding->calls.at == merged->calls.at)
            return finding;
    return NULL;
}

static int place_elsewhere(const gs_model *model, const gs_analysis *analysis, void *context,
                           gs_error *error)
{
    const chooser *c = context;
    const gs_finding *original = find_original(analysis, c->elsewhere->finding);
    (void)error;
    if (original) {
        gs_subject subject = subject_of(model, original);
        add_experiments(c, c->elsewhere, &subject);
    }
    return 0;
}

/* The earlier trials of the subject that have one of those experiments. */
static gs_trial_set earlier_with(const gs_trials *trials, const gs_subject *subject, unsigned kinds)
{
    gs_trial_set earlier = 0;
    for (size_t i = 0; i < trials->count; i++) {
        const gs_trial *other = &trials->at[i];
        if (other->subject.loop == subject->loop &&
            other->subject.span.start == subject->span.start &&
            gs_trials_kinds(trials, 1U << i) & kinds)
            earlier = (earlier | other->parts) & ~other->rival;
    }
    return earlier;
}

/* A fix that gains about as much by itself is tried by itself. Waits and frees cut a graph short in
 * more ways than a replay shows, though. */
static gs_trial_set find_support(const gs_trials *trials, const gs_trial *trial)
{
    gs_trial_set own = gs_trial_bit(trials, trial);
    gs_trial_set earlier = earlier_with(trials, &trial->subject, ALL_KINDS) & ~own;
    const gs_speedup *reported = &trial->finding->speedup;
    if (earlier && reported->follows) {
        gs_speedup alone = gs_trials_replay(trials, own);
        if (!gs_reaches(alone.before - alone.after, GS_USUALLY, reported->before - reported->after))
            return earlier;
    }
    bool graph = gs_trials_kinds(trials, own) >> GS_EXPERIMENT_GRAPH & 1;
    return graph ? earlier_with(trials, &trial->subject, CLEARS_WAY) : 0;
}

static size_t count_loops(const gs_trials *trials, const gs_loop *added)
{
    gs_map loops = {0};
    gs_map_number(&loops, (uintptr_t)added);
    for (size_t i = 0; i < trials->count; i++)
        gs_map_number(&loops, (uintptr_t)trials->at[i].subject.loop);
    size_t count = loops.count;
    gs_map_free(&loops);
    return count;
}

/* Takes the trial over. Returns why it cannot be run, or NULL. */
static const char *admit(gs_trials *trials, gs_trial *trial)
{
    const char *refusal = NULL;
    if (!trial->own.experiments.count)
        refusal = "its calls are not of a kind that the experiment changes";
    else if (trials->count == GS_MOST_FIXES_TRIED ||
             count_loops(trials, trial->subject.loop) > GS_MOST_LAPS)
        refusal = "too many fixes come before it: choose with --only or --range";
    if (refusal) {
        gs_trial_clear(trial);
        return refusal;
    }
    trial->parts = 1U << trials->count;
    trials->at[trials->count++] = *trial;
    return NULL;
}

/* The stream of the next work that the call's thread issues, if that comes soon; else GS_NONE. */
static uint32_t next_stream(const gs_trace *trace, uint32_t index)
{
    const gs_call *from = &trace->calls.at[index], *end = trace->calls.at + trace->calls.count;
    for (const gs_call *call = from; call < end && call - from < GS_FARTHEST_LOOK; call++)
        if (call->thread == from->thread && call->op != GS_NONE)
            return trace->ops.at[call->op].stream;
    return GS_NONE;
}

/* Whether most of the calls that waited did so for work that what comes next would not wait for. */
static bool order_streams(const gs_model *model, const gs_indexes *calls)
{
    const gs_trace *trace = model->trace;
    int64_t waited = 0, ordering = 0;
    GS_EACH(call, *calls) {
        uint32_t op = model->order.waits[*call].op;
        if (op == GS_NONE || trace->calls.at[*call].op != GS_NONE)
            continue;
        uint32_t before = trace->ops.at[op].stream, after = next_stream(trace, *call);
        waited++;
        ordering += after != GS_NONE && after != before &&
                    !gs_streams_ordered(&trace->streams.at[before], &trace->streams.at[after]);
    }
    return gs_exceeds(ordering, GS_MOST, waited);
}

/* A wait that orders streams is kept, unless they are taken to be independent. Then only a free has
 * anything to gain without that, so it is tried both ways. */
static void assume_independence(const chooser *c, gs_trial *careful)
{
    gs_trials *trials = c->trials;
    gs_experiment *experiment = careful->own.experiments.at;
    if (careful->loose || !(CLEARS_WAY >> experiment->kind & 1) ||
        !order_streams(c->model, &careful->calls))
        return;
    experiment->independent = experiment->kind == GS_EXPERIMENT_NO_WAIT;
    if (experiment->independent)
        return;
    gs_trial_set rival = gs_trial_bit(trials, careful), support = careful->parts & ~rival;
    gs_trial bold = {careful->rule,    careful->fix_id,  careful->call, careful->site,
                     careful->finding, careful->subject, .rival = rival};
    GS_EACH(call, careful->calls)
        GS_PUSH(bold.calls, *call);
    add_experiments(c, &bold, &bold.subject);
    GS_EACH(each, bold.own.experiments)
        each->independent = true;
    careful->loose = true;
    if (!admit(trials, &bold))
        trials->at[trials->count - 1].parts |= support;
}

static int consider(chooser *c, gs_finding *finding, gs_error *error)
{
    gs_trials *trials = c->trials;
    bool loose;
    unsigned kinds = gs_fix_kinds(finding->fix_id, &loose);
    const char *refusal = NULL;
    if (!kinds)
        refusal = "no experiment makes this change";
    else if (!(kinds & c->kinds))
        refusal = "its experiment is not in --only";
    if (!refusal) {
        gs_trial trial = {finding->rule, finding->fix_id, finding->call, finding->site, finding};
        GS_EACH(call, finding->calls)
            GS_PUSH(trial.calls, *call);
        if (finding->instance.end > 0) {
            trial.subject = subject_of(c->model, finding);
            add_experiments(c, &trial, &trial.subject);
        } else {
            c->elsewhere = &trial;
            int result = gs_job_visit(c->job, place_elsewhere, c, error);
            c->elsewhere = NULL;
            trial.calls.count = 0;
            trial.subject = (gs_subject){.loop = gs_model_main_loop(c->model)};
            if (result < 0) {
                gs_trial_clear(&trial);
                return -1;
            }
        }
        refusal = admit(trials, &trial);
    }
    if (refusal) {
        GS_PUSH(trials->untried, (gs_untried){finding, refusal});
        return 0;
    }
    gs_trial *added = &trials->at[trials->count - 1];
    added->parts |= find_support(trials, added);
    assume_independence(c, added);
    return 0;
}

/* The ranking merges or drops a fix for a better one with the same cause, which may have no
 * experiment. */
static void discover(const chooser *c, gs_experiment_kind kind)
{
    gs_trials *trials = c->trials;
    gs_subject subject = headline_of(c->model);
    if (!(c->kinds >> kind & 1) || gs_trials_kinds(trials, UINT32_MAX) >> kind & 1)
        return;
    gs_trial_set earlier =
        kind == GS_EXPERIMENT_GRAPH ? earlier_with(trials, &subject, CLEARS_WAY) : 0;
    gs_trial trial = gs_trials_discover(trials, &subject, earlier, kind,
                                        c->asked ? GS_NEGLIGIBLE : c->model->settings->min_gain);
    if (!trial.rule)
        return;
    add_experiments(c, &trial, &subject);
    if (admit(trials, &trial))
        return;
    trials->at[trials->count - 1].parts |= earlier;
    assume_independence(c, &trials->at[trials->count - 1]);
}

static size_t find_course(gs_trials *trials, const gs_model *model, const gs_trial *trial)
{
    GS_EACH(course, trials->courses)
        if (course->loop == trial->subject.loop)
            return (size_t)(course - trials->courses.at);
    GS_PUSH(trials->courses, gs_course_make(model, trial->subject.loop, &trial->calls));
    return trials->courses.count - 1;
}

int gs_trials_choose(gs_trials *trials, gs_job *job, const gs_analysis *analysis, unsigned only,
                     char *const *command, gs_error *error)
{
    chooser c = {trials, job, gs_job_model(job), command, only ? only : ALL_KINDS, only != 0};
    GS_EACH(finding, analysis->findings)
        if (consider(&c, finding, error) < 0)
            return -1;
    for (gs_experiment_kind kind = GS_EXPERIMENT_KINDS; kind-- > 0;)
        if (c.asked || kind == GS_EXPERIMENT_GRAPH || kind == GS_EXPERIMENT_NO_WAIT)
            discover(&c, kind);
    for (size_t i = 0; i < trials->count; i++)
        if (trials->at[i].subject.loop == gs_model_main_loop(c.model))
            find_course(trials, c.model, &trials->at[i]);
    for (size_t i = 0; i < trials->count; i++) {
        trials->at[i].course = find_course(trials, c.model, &trials->at[i]);
        gs_trial_predict(trials, &trials->at[i]);
    }
    return 0;
}
