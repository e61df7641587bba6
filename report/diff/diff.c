#include "report/diff/diff.h"

#include <math.h>

/* One run cannot show how runs differ. On a quiet machine they do by about this much, */
#define RUN_NOISE 0.02
/* and creating a context and loading modules by this much. */
#define STARTUP_NOISE 0.25
/* The estimated cost of tracing can be out by this share. */
#define TRACING_ERROR 0.3
/* The mean of iterations lies within so many standard errors. */
#define STANDARD_ERRORS 2
/* Loops whose counts differ by this factor, for the same job, group its work differently. */
#define REGROUPED 1.8
#define SAME_WORK 1.25

static int64_t bounded_time(double ns)
{
    return llround(fmin(fmax(ns, 0), (double)GS_TIME_LIMIT));
}

/* The GPU's view, as the host's own periods are too short while it runs ahead. */
static double iteration_time(const gs_analysis *analysis)
{
    const gs_loop_summary *loop = analysis->loops.at;
    double total = 0;
    GS_EACH(part, analysis->verdict.parts)
        total += (double)part->ns;
    return loop->paced || total <= 0 ? (double)loop->mean : total;
}

/* From the first GPU work to the last, on the device where that is longest. */
static double active_time(const gs_analysis *analysis)
{
    int64_t longest = 0;
    GS_EACH(device, analysis->devices)
        longest = gs_max(longest, device->account.busy + device->account.idle -
                                      device->account.by_cause[GS_IDLE_STARTUP]);
    return (double)longest;
}

static double work_time(const gs_analysis *analysis)
{
    if (!analysis->has_main_loop)
        return active_time(analysis);
    return iteration_time(analysis) * (double)analysis->loops.at->iterations;
}

static double iteration_noise(const gs_analysis *analysis)
{
    if (!analysis->has_main_loop)
        return RUN_NOISE;
    const gs_loop_summary *loop = analysis->loops.at;
    double error = (double)loop->pace_deviation / sqrt((double)gs_max(loop->iterations, 1));
    return hypot(RUN_NOISE, STANDARD_ERRORS * error / fmax(iteration_time(analysis), 1));
}

gs_pace gs_pace_of(const gs_analysis *analysis, gs_basis basis)
{
    const gs_replay_summary *replay = &analysis->replay;
    double slowdown = basis == GS_BASIS_ITERATION && replay->known
                          ? fmax(gs_share(replay->replayed, replay->untraced), 1)
                          : 1 + fmax(analysis->verdict.tracing_added, 0);
    double traced = basis == GS_BASIS_ITERATION ? iteration_time(analysis) : work_time(analysis);
    double untraced = traced / slowdown;
    double noise = untraced * iteration_noise(analysis);
    if (basis == GS_BASIS_WINDOW) {
        double window = (double)(analysis->window.end - analysis->window.start);
        double rest = fmax(window - traced, 0);
        untraced = analysis->has_main_loop ? fmin(untraced + rest, window) : window / slowdown;
        noise = hypot(noise, STARTUP_NOISE * rest);
        traced = window;
    }
    return (gs_pace){bounded_time(traced), bounded_time(untraced), bounded_time(noise)};
}

static double total_busy(const gs_analysis *analysis)
{
    double total = 0;
    GS_EACH(device, analysis->devices)
        total += (double)device->account.busy;
    return total;
}

static double spread(double a, double b)
{
    return fmax(a, b) / fmax(fmin(a, b), 1);
}

bool gs_analysis_has_gpu_times(const gs_analysis *analysis)
{
    return total_busy(analysis) > 0;
}

static bool counts_differ(const gs_analysis *before, const gs_analysis *after)
{
    return spread((double)before->loops.at->iterations, (double)after->loops.at->iterations) >=
           REGROUPED;
}

bool gs_loops_differ(const gs_analysis *before, const gs_analysis *after)
{
    return counts_differ(before, after) && spread((double)before->loops.at->gpu_time,
                                                  (double)after->loops.at->gpu_time) >= REGROUPED;
}

/* A fix can change the number of kernels (a graph) or their time (pinned copies), but rarely both.
 */
static bool is_regrouped(const gs_analysis *before, const gs_analysis *after)
{
    bool same_kernels =
        before->counts.kernels > 0 &&
        spread((double)before->counts.kernels, (double)after->counts.kernels) <= SAME_WORK;
    bool same_time = spread(total_busy(before), total_busy(after)) <= SAME_WORK;
    return (counts_differ(before, after) && same_kernels) ||
           (gs_loops_differ(before, after) && same_time);
}

typedef struct {
    gs_scope scope;
    bool ceiling, no_gain;
} fix_class;

/* The fixes of one class that went. Each one's figure counts on those before it, so they multiply.
 */
static gs_speedup combine(const gs_changes *changes, fix_class wanted)
{
    gs_speedup all = {.scope = wanted.scope, .ceiling = wanted.ceiling, .expected = 1};
    double below = 0, above = 0;
    GS_EACH(change, *changes) {
        const gs_speedup *one = change->fate == GS_FATE_WENT ? &change->before->speedup : NULL;
        if (!one || !one->known || one->low <= 0 || one->expected <= 0 ||
            one->scope != wanted.scope || one->ceiling != wanted.ceiling ||
            change->no_gain != wanted.no_gain)
            continue;
        all.before = all.known ? all.before : one->before;
        all.known = true;
        all.expected *= one->expected;
        below = hypot(below, one->expected / one->low - 1);
        above = hypot(above, one->high / one->expected - 1);
    }
    all.low = all.expected / (1 + below);
    all.high = all.expected * (1 + above);
    all.after = bounded_time((double)all.before / all.expected);
    return all;
}

/* A ceiling often goes as a side effect of a firmer fix, so it counts only where none of those
 * went. */
static gs_speedup predict(const gs_changes *changes, gs_scope scope)
{
    gs_speedup speedup = combine(changes, (fix_class){scope, false, false});
    if (!speedup.known)
        speedup = combine(changes, (fix_class){scope, true, false});
    return speedup.known ? speedup : combine(changes, (fix_class){scope, false, true});
}

gs_basis gs_basis_choose(const gs_analysis *before, const gs_analysis *after)
{
    if (!before->has_main_loop || (!after->has_main_loop && !gs_analysis_has_gpu_times(after)))
        return GS_BASIS_WINDOW;
    if (!after->has_main_loop || is_regrouped(before, after))
        return GS_BASIS_WORK;
    return GS_BASIS_ITERATION;
}

/* A run with no GPU times cannot show that it lacks a finding, and what was listed as no help
 * explains no regression. */
static bool is_founded(const gs_diff *diff, const gs_change *change)
{
    if (change->no_gain && diff->outcome == GS_OUTCOME_SLOWER)
        return false;
    bool before = gs_analysis_has_gpu_times(diff->before);
    bool after = gs_analysis_has_gpu_times(diff->after);
    return before == after || change->fate != (before ? GS_FATE_WENT : GS_FATE_CAME);
}

static void drop_unfounded(gs_diff *diff)
{
    size_t kept = 0;
    GS_EACH(change, diff->changes)
        if (is_founded(diff, change))
            diff->changes.at[kept++] = *change;
    diff->changes.count = kept;
}

static void measure(gs_diff *diff, gs_basis basis)
{
    gs_pace before = gs_pace_of(diff->before, basis), after = gs_pace_of(diff->after, basis);
    double ratio = gs_share(gs_max(before.untraced, 1), gs_max(after.untraced, 1));
    double noise =
        hypot(gs_share(before.noise, before.untraced), gs_share(after.noise, after.untraced));
    /* Where tracing cost both runs alike, a wrong estimate of it cancels. */
    double tracing =
        gs_share(before.traced, before.untraced) - gs_share(after.traced, after.untraced);
    double margin = 1 + hypot(noise, TRACING_ERROR * tracing);
    diff->basis = basis;
    diff->pace_before = before;
    diff->pace_after = after;
    diff->measured =
        (gs_speedup){.known = true,
                     .scope = basis == GS_BASIS_WINDOW ? GS_SCOPE_WINDOW : GS_SCOPE_LOOP,
                     .low = ratio / margin,
                     .expected = ratio,
                     .high = ratio * margin,
                     .before = before.untraced,
                     .after = after.untraced};
    diff->outcome = GS_OUTCOME_SAME;
    if (diff->measured.low > 1)
        diff->outcome = GS_OUTCOME_FASTER;
    else if (diff->measured.high < 1)
        diff->outcome = GS_OUTCOME_SLOWER;
    drop_unfounded(diff);
    diff->predicted =
        predict(&diff->changes, basis == GS_BASIS_WINDOW ? GS_SCOPE_WINDOW : GS_SCOPE_LOOP);
}

gs_diff gs_diff_compare(const gs_analysis *before, const gs_analysis *after)
{
    gs_diff diff = {.before = before, .after = after, .changes = gs_changes_find(before, after)};
    measure(&diff, gs_basis_choose(before, after));
    /* Where the loop is as it was and the fix lay outside it, the window is what changed. */
    if (diff.outcome == GS_OUTCOME_SAME && !diff.predicted.known &&
        predict(&diff.changes, GS_SCOPE_WINDOW).known)
        measure(&diff, GS_BASIS_WINDOW);
    diff.doubtful = diff.basis == GS_BASIS_ITERATION && gs_loops_differ(before, after);
    return diff;
}
