#include "check/gates.h"

#include "model/place.h"
#include "util/text.h"
#include "util/units.h"

#include <fnmatch.h>
#include <stdlib.h>

static const char no_loop[] = "the trace has no main loop; name one with --loop";
static const char no_gpu_times[] = "the trace has no GPU times; record it without --light";

static void add_gate(gs_gates *gates, const char *name, gs_gate_outcome outcome, const char *format,
                     ...) GS_PRINTF(4, 5);

static void add_gate(gs_gates *gates, const char *name, gs_gate_outcome outcome, const char *format,
                     ...)
{
    va_list args;
    va_start(args, format);
    const char *text = gs_arena_vprint(&gates->arena, format, args);
    va_end(args);
    GS_PUSH(gates->list, (gs_gate){gs_text_printable(&gates->arena, name), outcome,
                                   gs_text_printable(&gates->arena, text)});
}

static gs_gate_outcome within(bool met)
{
    return met ? GS_GATE_PASSED : GS_GATE_BROKEN;
}

const gs_loop_summary *gs_analysis_main_loop(const gs_analysis *analysis)
{
    return analysis->has_main_loop && analysis->loops.count > 0 ? analysis->loops.at : NULL;
}

/* With no GPU times, only a call that can wait for the GPU ties the host's period to it. */
const char *gs_pace_obstacle(const gs_analysis *analysis)
{
    const gs_rates *rates = &analysis->rates;
    if (!gs_analysis_main_loop(analysis))
        return no_loop;
    bool may_wait = rates->syncs > 0 || rates->copies > 0 || rates->allocations > 0;
    return may_wait || gs_analysis_has_gpu_times(analysis) ? NULL : no_gpu_times;
}

static void judge_rates(gs_gates *gates, const gs_budgets *budgets, const gs_analysis *analysis)
{
    const gs_rates *rates = &analysis->rates;
    const struct {
        const char *name;
        double measured, limit;
        bool needs_gpu_times;
    } counts[] = {
        {"allocations", rates->allocations, budgets->allocations, false},
        {"syncs", rates->syncs, budgets->syncs, false},
        {"pageable_copies", rates->pageable_copies, budgets->pageable_copies, true},
        {"module_loads", rates->module_loads, budgets->module_loads, false},
        {"launches", rates->launches, budgets->launches, false},
        {"copies", rates->copies, budgets->copies, false},
    };
    const char *scope = gs_analysis_main_loop(analysis) ? "per iteration" : "in all (no loop)";
    for (size_t i = 0; i < GS_COUNT(counts); i++) {
        if (counts[i].limit < 0)
            continue;
        if (counts[i].needs_gpu_times && !gs_analysis_has_gpu_times(analysis))
            add_gate(gates, counts[i].name, GS_GATE_UNMEASURED, no_gpu_times);
        else
            add_gate(gates, counts[i].name, within(counts[i].measured <= counts[i].limit),
                     "%g %s, budget %g", counts[i].measured, scope, counts[i].limit);
    }
}

static void judge_idle_share(gs_gates *gates, double limit, const gs_analysis *analysis)
{
    double measured = analysis->verdict.idle_share;
    if (limit >= 0 && !gs_analysis_has_gpu_times(analysis))
        add_gate(gates, "idle_share", GS_GATE_UNMEASURED, no_gpu_times);
    else if (limit >= 0)
        add_gate(gates, "idle_share", within(measured <= limit), "%.1f%% idle, budget %g%%",
                 100 * measured, 100 * limit);
}

static void judge_quantiles(gs_gates *gates, const gs_budgets *budgets, const gs_analysis *analysis)
{
    const char *obstacle = gs_pace_obstacle(analysis);
    gs_quantiles time = !obstacle ? analysis->loops.at->pace : (gs_quantiles){0};
    const struct {
        const char *name;
        int64_t measured, limit;
    } times[] = {
        {"p50", time.p50, budgets->p50},
        {"p99", time.p99, budgets->p99},
        {"max", time.max, budgets->max},
    };
    for (size_t i = 0; i < GS_COUNT(times); i++) {
        if (times[i].limit >= 0 && obstacle)
            add_gate(gates, times[i].name, GS_GATE_UNMEASURED, "%s", obstacle);
        else if (times[i].limit >= 0)
            add_gate(gates, times[i].name, within(times[i].measured <= times[i].limit),
                     "%s, budget %s", gs_time_text(times[i].measured).text,
                     gs_time_text(times[i].limit).text);
    }
}

static void judge_misses(gs_gates *gates, int64_t limit, const gs_analysis *analysis)
{
    const gs_loop_summary *loop = analysis->loops.at;
    const char *obstacle = gs_pace_obstacle(analysis);
    if (limit >= 0 && obstacle)
        add_gate(gates, "deadline_misses", GS_GATE_UNMEASURED, "%s", obstacle);
    else if (limit >= 0 && analysis->deadline <= 0)
        add_gate(gates, "deadline_misses", GS_GATE_UNMEASURED,
                 "the report was made with no --deadline");
    else if (limit >= 0)
        add_gate(gates, "deadline_misses", within(loop->deadline_misses <= limit),
                 "%s of %s %s took over %s, budget %s", gs_count_text(loop->deadline_misses).text,
                 gs_count_text(loop->iterations).text, loop->serves ? "requests" : "iterations",
                 gs_time_text(analysis->deadline).text, gs_count_text(limit).text);
}

bool gs_finding_has_rule(const gs_finding *finding, const char *rule)
{
    for (size_t i = 0; i < finding->also.count; i++)
        if (fnmatch(rule, finding->also.at[i], 0) == 0)
            return true;
    return fnmatch(rule, finding->rule, 0) == 0;
}

static void judge_rule(gs_gates *gates, const char *rule, const gs_analysis *analysis)
{
    const char *name = gs_arena_print(&gates->arena, "forbid %s", rule);
    for (size_t i = 0; i < analysis->findings.count; i++) {
        const gs_finding *finding = &analysis->findings.at[i];
        if (!gs_finding_has_rule(finding, rule))
            continue;
        const gs_place *place = &finding->site.place;
        add_gate(gates, name, GS_GATE_BROKEN, "%s%s%s",
                 finding->title.text ? finding->title.text : finding->rule,
                 gs_place_known(place) ? ", at " : "", gs_place_full_text(place).text);
        return;
    }
    if (gs_analysis_has_gpu_times(analysis))
        add_gate(gates, name, GS_GATE_PASSED, "not found");
    else
        add_gate(gates, name, GS_GATE_UNMEASURED, no_gpu_times);
}

void gs_baseline_measure(gs_baseline *baseline, const gs_analysis *analysis)
{
    const gs_loop_summary *loop = gs_analysis_main_loop(analysis);
    baseline->iteration = loop ? loop->pace.p50 : -1;
    baseline->window = loop ? -1 : analysis->window.end - analysis->window.start;
}

static void judge_time(gs_gates *gates, int64_t before, int64_t now, const char *scope,
                       double noise)
{
    add_gate(gates, "baseline", within((double)now <= (double)before * (1 + noise)),
             "%s %s against %s: %+.1f%%, noise band %g%%", gs_time_text(now).text, scope,
             gs_time_text(before).text, 100 * gs_share(now - before, before), 100 * noise);
}

static void judge_figures(gs_gates *gates, const gs_baseline *good, const gs_analysis *analysis)
{
    const char *obstacle = gs_pace_obstacle(analysis);
    if (good->iteration >= 0 && obstacle)
        add_gate(gates, "baseline", GS_GATE_UNMEASURED, "%s", obstacle);
    else if (good->iteration >= 0)
        judge_time(gates, good->iteration, analysis->loops.at->pace.p50, "per iteration",
                   good->noise);
    else if (good->window >= 0)
        judge_time(gates, good->window, analysis->window.end - analysis->window.start, "in all",
                   good->noise);
}

static void judge_runs(gs_gates *gates, const gs_analysis *good, const gs_analysis *analysis,
                       double noise)
{
    bool loops = gs_analysis_main_loop(good) && !gs_pace_obstacle(analysis);
    if (loops && gs_pace_obstacle(good)) {
        add_gate(gates, "baseline", GS_GATE_UNMEASURED, "for the baseline, %s",
                 gs_pace_obstacle(good));
    } else if (loops && gs_basis_choose(good, analysis) == GS_BASIS_WORK) {
        judge_time(gates, gs_pace_of(good, GS_BASIS_WORK).untraced,
                   gs_pace_of(analysis, GS_BASIS_WORK).untraced,
                   "for all work after start-up (the loops differ)", noise);
    } else if (loops && gs_loops_differ(good, analysis)) {
        add_gate(gates, "baseline", GS_GATE_UNMEASURED,
                 "the two main loops may not be the same one; name it with %s",
                 gs_loops_remedy(&gates->arena, good, analysis));
    } else {
        gs_baseline figures = {.noise = noise};
        gs_baseline_measure(&figures, good);
        judge_figures(gates, &figures, analysis);
    }
}

void gs_gates_judge(gs_gates *gates, const gs_budgets *budgets, const gs_analysis *good,
                    const gs_analysis *analysis)
{
    *gates = (gs_gates){0};
    judge_rates(gates, budgets, analysis);
    judge_idle_share(gates, budgets->idle_share, analysis);
    judge_quantiles(gates, budgets, analysis);
    judge_misses(gates, budgets->deadline_misses, analysis);
    for (size_t i = 0; i < budgets->forbid.count; i++)
        judge_rule(gates, budgets->forbid.at[i], analysis);
    if (good)
        judge_runs(gates, good, analysis, budgets->baseline.noise);
    else
        judge_figures(gates, &budgets->baseline, analysis);
}

void gs_gates_from_error(gs_gates *gates, const gs_error *error)
{
    *gates = (gs_gates){0};
    add_gate(gates, error->status == GS_BAD_TRACE ? "trace" : "configuration", GS_GATE_UNMEASURED,
             "%s", error->message);
}

size_t gs_gates_count(const gs_gates *gates, gs_gate_outcome outcome)
{
    size_t count = 0;
    for (size_t i = 0; i < gates->list.count; i++)
        count += gates->list.at[i].outcome == outcome;
    return count;
}

void gs_gates_free(gs_gates *gates)
{
    free(gates->list.at);
    gs_arena_free(&gates->arena);
}
