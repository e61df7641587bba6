#include "analysis/analysis.h"

#include "analysis/loop_summary.h"
#include "analysis/notes.h"
#include "analysis/rank.h"
#include "analysis/summary.h"
#include "analysis/verdict.h"
#include "findings/finding.h"
#include "findings/rule.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NO_GAIN = 8,
    MOST_OTHER_LOOPS = 3
};
/* The share of the window that a stretch beside the main loop must take to be looked at. */
#define WORTH_A_LOOK 0.1

/* The same line before the loop is its warm-up. */
static bool is_same_line(const gs_finding *earlier, const gs_finding *later)
{
    return strcmp(earlier->rule, later->rule) == 0 && earlier->site.line_id == later->site.line_id;
}

/* A finding about a few long occurrences is about the slow iterations that they make. */
static bool is_same_spike(const gs_finding *earlier, const gs_finding *spikes)
{
    return earlier->speedup.known && earlier->site.line_id == spikes->site.line_id &&
           2 * earlier->affected > spikes->affected && 2 * spikes->affected > earlier->affected &&
           earlier->count <= 2 * spikes->count;
}

/* Merges each finding from `from` on into an earlier one with the same cause, if there is one. */
static void fold_findings(gs_findings *findings, size_t from,
                          bool (*same)(const gs_finding *, const gs_finding *))
{
    size_t kept = from;
    for (size_t i = from; i < findings->count; i++) {
        size_t earlier = 0;
        while (earlier < from && !same(&findings->at[earlier], &findings->at[i]))
            earlier++;
        if (earlier == from) {
            findings->at[kept++] = findings->at[i];
            continue;
        }
        gs_finding_also(&findings->at[earlier], findings->at[i].rule);
        gs_finding_free(&findings->at[i]);
    }
    findings->count = kept;
}

static void look_at(gs_analysis *analysis, const gs_model *model, gs_slice slice)
{
    size_t known = analysis->findings.count;
    gs_rank_beside(analysis, model, slice);
    fold_findings(&analysis->findings, known, is_same_line);
}

/* A fix can do nothing for the main loop, and much for a loop on another thread. */
static void look_at_other_threads(gs_analysis *analysis, const gs_model *model, const gs_loop *main)
{
    size_t known = analysis->findings.count;
    int looked = 0;
    GS_EACH(loop, model->loops.list)
        if (loop->parent == GS_NONE && !gs_loop_has_thread(main, loop->thread) &&
            gs_share(gs_overlap(loop->span, main->span), main->span.end - main->span.start) >=
                WORTH_A_LOOK &&
            looked++ < MOST_OTHER_LOOPS)
            look_at(analysis, model, gs_slice_of_loop(model, loop));
    size_t kept = 0;
    GS_EACH(futile, analysis->no_gain) {
        bool helps = false;
        for (size_t i = known; i < analysis->findings.count; i++)
            helps |= is_same_line(&analysis->findings.at[i], futile);
        if (helps)
            gs_finding_free(futile);
        else
            analysis->no_gain.at[kept++] = *futile;
    }
    analysis->no_gain.count = kept;
}

static void look_beside_loop(gs_analysis *analysis, const gs_model *model, const gs_loop *loop)
{
    gs_span window = model->window;
    const gs_span spans[] = {{window.start, loop->span.start}, {loop->span.end, window.end}};
    for (size_t i = 0; i < GS_COUNT(spans); i++) {
        int64_t length = spans[i].end - spans[i].start -
                         gs_spans_overlap(&model->first_use[loop->thread], spans[i]);
        if (gs_share(length, window.end - window.start) >= WORTH_A_LOOK)
            look_at(analysis, model, gs_slice_of_span(model, spans[i]));
    }
    look_at_other_threads(analysis, model, loop);
}

static int64_t suppress(gs_findings *findings, const gs_settings *settings)
{
    size_t kept = 0;
    GS_EACH(finding, *findings) {
        if (gs_finding_is_suppressed(settings, finding->rule, &finding->site))
            gs_finding_free(finding);
        else
            findings->at[kept++] = *finding;
    }
    int64_t suppressed = (int64_t)(findings->count - kept);
    findings->count = kept;
    return suppressed;
}

static int by_affected(const void *left, const void *right)
{
    const gs_finding *a = left;
    const gs_finding *b = right;
    /* Start-up comes last, as it is left out of the rest. */
    bool starts[] = {strcmp(a->rule, "first-use") == 0, strcmp(b->rule, "first-use") == 0};
    if (starts[0] != starts[1])
        return GS_ORDER(starts[0], starts[1]);
    return a->affected != b->affected ? GS_ORDER(b->affected, a->affected)
                                      : GS_ORDER(a->instance.start, b->instance.start);
}

static void put_in_order(gs_analysis *analysis, const gs_settings *settings)
{
    analysis->suppressed += suppress(&analysis->findings, settings);
    suppress(&analysis->no_gain, settings);
    gs_findings_sort(&analysis->findings);
    GS_SORT(analysis->no_gain, by_affected);
    while (analysis->no_gain.count > MOST_NO_GAIN)
        gs_finding_free(&analysis->no_gain.at[--analysis->no_gain.count]);
    /* The replay's fixes add up only with each other. */
    for (size_t i = 0; i < analysis->findings.count && i < GS_SHOWN_FINDINGS; i++) {
        const gs_finding *finding = &analysis->findings.at[i];
        if (finding->speedup.known && !finding->together)
            analysis->together_shown.known = false;
    }
}

int gs_analyze(gs_analysis *analysis, const gs_model *model, gs_error *error)
{
    const gs_trace *trace = model->trace;
    const gs_loop *loop = gs_model_main_loop(model);
    *analysis = (gs_analysis){.origin = trace->origin,
                              .wall_clock = gs_trace_meta_number(trace, "wall_clock", 0) == 1,
                              .window = model->window,
                              .deadline = model->settings->deadline,
                              .has_main_loop = loop != NULL,
                              .iteration = -1};
    analysis->producer = gs_arena_copy(&analysis->arena, gs_trace_meta(trace, "producer"));
    gs_summary_count(analysis, model);

    gs_bound bound;
    bool replayed = gs_rank_main(analysis, model, &bound);
    if (loop)
        look_beside_loop(analysis, model, loop);
    for (const gs_rule *rule = gs_rules; rule->name; rule++)
        if (rule->observe)
            rule->observe(analysis, model);
    size_t known = analysis->findings.count;
    if (gs_jitter_analyze(analysis, model, error) < 0)
        return -1;
    fold_findings(&analysis->findings, known, is_same_spike);
    put_in_order(analysis, model->settings);

    gs_verdict_reach(analysis, model, replayed ? &bound : NULL);
    gs_notes_add(analysis, model);
    gs_summary_add_process(analysis, model);
    return 0;
}

static void free_findings(gs_findings *findings)
{
    GS_EACH(finding, *findings)
        gs_finding_free(finding);
    free(findings->at);
}

void gs_analysis_free(gs_analysis *analysis)
{
    free_findings(&analysis->findings);
    free_findings(&analysis->no_gain);
    GS_EACH(loop, analysis->loops)
        free(loop->slow.at);
    GS_EACH(note, analysis->notes)
        free(note->facts.at);
    free(analysis->verdict.facts.at);
    free(analysis->verdict.parts.at);
    free(analysis->devices.at);
    free(analysis->loops.at);
    free(analysis->iteration_lines.at);
    free(analysis->kernels.at);
    free(analysis->failed_calls.at);
    free(analysis->processes.at);
    free(analysis->notes.at);
    gs_arena_free(&analysis->arena);
    *analysis = (gs_analysis){0};
}
