#include "trial/judge.h"

#include "model/thresholds.h"
#include "report/wording.h"
#include "trial/laps.h"
#include "trial/measure.h"
#include "trial/predict.h"

#define NO_TALLY "no process left a tally, so the library was not loaded or CUDA was not used"

static const char *name_digests(gs_arena *arena, unsigned digests)
{
    static const char *const names[GS_DIGESTS] = {
        [GS_DIGEST_LAUNCHES] = "the kernels launched",
        [GS_DIGEST_ARGUMENTS] = "the kernels' arguments",
        [GS_DIGEST_DOWNLOADS] = "the data copied to the host",
        [GS_DIGEST_MEMORY] = "managed or mapped memory",
    };
    const char *list = NULL;
    for (unsigned i = 0; i < GS_DIGESTS; i++)
        if (digests >> i & 1)
            list = gs_wording_join(arena, list, digests >> i == 1 ? " and " : ", ", names[i]);
    return list;
}

static unsigned compare_digests(const uint64_t *a, const uint64_t *b)
{
    unsigned different = 0;
    for (unsigned i = 0; i < GS_DIGESTS; i++)
        different |= (unsigned)(a[i] != b[i]) << i;
    return different;
}

gs_reference gs_judge_unchanged(gs_trials *trials, const gs_tallies *first,
                                const gs_tallies *second)
{
    gs_process_tally sum = gs_tallies_sum(first), other = gs_tallies_sum(second);
    gs_reference reference = {.known = first->count && second->count,
                              .unsteady = compare_digests(sum.digests, other.digests)};
    for (size_t i = 0; i < GS_DIGESTS; i++)
        reference.digests[i] = sum.digests[i];
    trials->checked = true;
    if (!reference.known)
        trials->unsteady = NO_TALLY;
    else if (reference.unsteady)
        trials->unsteady = gs_arena_print(&trials->arena, "two unchanged runs differ in %s",
                                          name_digests(&trials->arena, reference.unsteady));
    GS_EACH(course, trials->courses)
        gs_course_rescale(course, gs_tallies_count(first, course),
                          gs_tallies_count(second, course));
    for (size_t i = 0; i < trials->count; i++) {
        gs_trial *trial = &trials->at[i];
        if (trials->courses.at[trial->course].rough) {
            trial->predicted = 0;
            trial->ceiling = false;
        }
    }
    return reference;
}

/* Says what kept an experiment from its calls. False if it changed none. */
static bool tell_reach(gs_trials *trials, gs_trial *trial, gs_experiment_kind kind)
{
    const int64_t *left = trial->tally.left[kind];
    int64_t changed = trial->tally.changed[kind], all = changed;
    gs_hindrance commonest = GS_UNHINDERED;
    for (gs_hindrance hindrance = 0; hindrance < GS_HINDRANCES; hindrance++) {
        all = gs_add(all, left[hindrance]);
        commonest = left[hindrance] > left[commonest] ? hindrance : commonest;
    }
    const char *name = gs_experiment_name(kind), *reason = gs_hindrance_text(commonest);
    if (!changed)
        gs_trial_remark(trials, trial, "the %s experiment changed no call: %s", name,
                        all ? reason : "the program made none at its places");
    else if (gs_exceeds(all - changed, GS_MUCH, all))
        gs_trial_remark(trials, trial, "the %s experiment left %s of its calls as they were: %s",
                        name, gs_percent_text(gs_share(all - changed, all)).text, reason);
    return changed > 0;
}

void gs_judge_results(gs_trials *trials, gs_trial *trial, const gs_reference *reference,
                      const gs_tallies *tallies)
{
    gs_trial_outcome *outcome = &trial->outcome;
    trial->tally = gs_tallies_sum(tallies);
    if (!reference->known || !tallies->count) {
        outcome->result = GS_TRIAL_UNCHECKED;
        outcome->why = NO_TALLY;
        return;
    }
    unsigned different =
        compare_digests(reference->digests, trial->tally.digests) & ~reference->unsteady;
    if (trial->tally.early_touches > 0)
        gs_trial_remark(trials, trial, "the host used a buffer that was still being copied");
    if (different)
        gs_trial_remark(trials, trial, "it differs from the unchanged runs in %s",
                        name_digests(&trials->arena, different));
    if (outcome->why) {
        outcome->result = GS_TRIAL_DIFFERS;
        return;
    }
    outcome->result = trials->unsteady ? GS_TRIAL_UNCHECKED : GS_TRIAL_SAME;
    outcome->why = trials->unsteady;
    /* Where its own fix changes nothing, it would only repeat the trial that it rests on. */
    unsigned kinds =
        gs_trials_kinds(trials, trial->together ? trial->parts : gs_trial_bit(trials, trial));
    for (gs_experiment_kind kind = 0; kind < GS_EXPERIMENT_KINDS; kind++)
        if (kinds >> kind & 1)
            trial->timed |= kind == GS_EXPERIMENT_SETTINGS || tell_reach(trials, trial, kind);
}

static bool loses(gs_trials *trials, gs_trial *trial, const gs_values *before,
                  const gs_values *after, const char *where)
{
    gs_trial_outcome other = {0};
    gs_measure_speedup(&other, before, after);
    if (other.effect == GS_EFFECT_SLOWER)
        gs_trial_remark(trials, trial, "%s takes %s longer", where,
                        gs_percent_text(1 / other.expected - 1).text);
    return other.effect == GS_EFFECT_SLOWER;
}

/* What is known to keep the experiment under the prediction. */
static void explain_shortfall(gs_trials *trials, gs_trial *trial)
{
    const gs_process_tally *tally = &trial->tally;
    int64_t nodes = tally->changed[GS_EXPERIMENT_GRAPH] / gs_max(1, tally->graphs_launched);
    if (trials->courses.at[trial->course].shared)
        gs_trial_remark(trials, trial, "the time that was measured includes other threads' work");
    if (trial->host_code)
        gs_trial_remark(trials, trial,
                        "the host's code between the launches, about %s for each, still runs; a "
                        "graph in the source can save that too",
                        gs_time_text(trial->host_code).text);
    else if (nodes && nodes <= GS_SEVERAL)
        gs_trial_remark(trials, trial, "other calls cut the graphs down to %s launches each",
                        gs_count_text(nodes).text);
}

void gs_judge_times(gs_trials *trials, gs_trial *trial)
{
    static const char *const scopes[] = {[GS_SCOPE_LOOP] = "the main loop",
                                         [GS_SCOPE_WINDOW] = "the work with the GPU as a whole",
                                         [GS_SCOPE_OTHER_LOOP] = "another loop"};
    const gs_timings *before = trial->unchanged, *after = &trial->times;
    size_t own = trial->course;
    if (!gs_exceeds((int64_t)before->laps[own].count, GS_MOST, (int64_t)before->wall.count) ||
        !gs_exceeds((int64_t)after->laps[own].count, GS_MOST, (int64_t)after->wall.count)) {
        gs_trial_remark(trials, trial, "too few runs got through the part that is timed");
        return;
    }
    gs_measure_speedup(&trial->outcome, &before->laps[own], &after->laps[own]);
    if (trial->outcome.high * (1 + GS_NOTABLE) < trial->predicted)
        explain_shortfall(trials, trial);
    if (trial->outcome.effect != GS_EFFECT_FASTER)
        return;
    bool lost = false;
    for (size_t i = 0; i < trials->courses.count; i++)
        lost |= loses(trials, trial, &before->laps[i], &after->laps[i],
                      scopes[trials->courses.at[i].scope]);
    lost |= loses(trials, trial, &before->wall, &after->wall, "the whole run");
    trial->holds = !lost && trial->outcome.result == GS_TRIAL_SAME;
}

/* Fixes together took turns with other unchanged runs, so it goes by ratios, not by times.
 */
static double time_saved(const gs_trials *trials, const gs_trial *trial)
{
    double most = 0;
    for (size_t i = 0; i < trials->courses.count; i++) {
        gs_trial_outcome lap = {0};
        gs_measure_speedup(&lap, &trial->unchanged->laps[i], &trial->times.laps[i]);
        if (lap.effect != GS_EFFECT_FASTER)
            continue;
        double saved =
            (double)gs_measure_range(&trials->unchanged.laps[i]).median * (1 - 1 / lap.expected);
        /* The window holds the loops, which lie apart from each other. */
        if (!trials->courses.at[i].loop)
            return saved > most ? saved : most;
        most += saved;
    }
    return most;
}

/* More experiments have to earn their place. */
static bool beats(const gs_trials *trials, const gs_trial *trial, const gs_trial *best)
{
    int64_t left = gs_measure_range(&best->times.laps[best->course]).median;
    int more = GS_ORDER(__builtin_popcount(trial->parts), __builtin_popcount(best->parts));
    return time_saved(trials, trial) > time_saved(trials, best) + more * GS_NOISE * (double)left;
}

const gs_trial *gs_judge_best(const gs_trials *trials, bool proven_only)
{
    const gs_trial *best = NULL;
    for (const gs_trial *trial = trials->at; trial < trials->at + trials->count; trial++)
        if (trial->holds && (!proven_only || gs_trials_are_proven(trials, trial->parts)) &&
            (!best || beats(trials, trial, best)))
            best = trial;
    return best;
}

static void add_together(gs_trials *trials, bool proven_only)
{
    const gs_trial *best = gs_judge_best(trials, proven_only);
    gs_trial_set parts = 0;
    for (const gs_trial *trial = trials->at; trial < trials->at + trials->count; trial++)
        if (trial->holds && (!proven_only || gs_trials_are_proven(trials, trial->parts)))
            parts = (parts | trial->parts) & ~trial->rival;
    for (size_t i = 0; i < trials->count; i++)
        if (trials->at[i].parts == parts)
            return;
    if (!best)
        return;
    gs_trial *together = &trials->at[trials->count++];
    *together = (gs_trial){.together = true, .parts = parts, .course = best->course};
    gs_trial_predict(trials, together);
}

void gs_judge_add_together(gs_trials *trials)
{
    add_together(trials, true);
    add_together(trials, false);
}
