#include "analysis/judge.h"

#include "analysis/rules.h"
#include "analysis/verdict.h"

int64_t gs_findings_suppress(gs_findings *findings, const gs_settings *settings)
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

static gs_grounds grounds_of(const gs_what_if *what_if)
{
    const gs_dag *dag = &what_if->dags[GS_LIKELIEST];
    return (gs_grounds){.replay = {true, dag->model->costs.calibrated, dag->traced,
                                   what_if->replayed, what_if->replay.time, dag->slice.first_call,
                                   dag->slice.end_call},
                        .path = what_if->path.times,
                        .iterations = (int64_t)dag->slice.iterations,
                        .trusted = !gs_what_if_misses(what_if)};
}

static void observe(gs_ranked *ranked, gs_analysis *analysis, const gs_subject *subject,
                    const gs_what_if *what_if, const gs_replay_summary *replay)
{
    gs_observation observation = {
        .model = subject->model,
        .subject = subject,
        .slice = replay->known ? &what_if->dags->slice : NULL,
        .untraced = replay->known ? gs_share(replay->untraced, replay->replayed) : 1,
        .arena = &analysis->arena,
        .findings = &ranked->findings,
        .no_gain = &ranked->no_gain};
    for (const gs_rule *const *rule = gs_rules; *rule; rule++)
        if ((*rule)->observe)
            (*rule)->observe(&observation);
}

gs_judgement gs_judge(gs_analysis *analysis, const gs_subject *subject, bool seeks_fixes)
{
    const gs_model *model = subject->model;
    gs_judgement result = {0};
    gs_ranked *ranked = &result.ranked;
    gs_what_if what_if;
    gs_grounds grounds = {0};
    if (gs_what_if_start(&what_if, subject)) {
        grounds = grounds_of(&what_if);
        result.unknown_events = what_if.dags->doubtful;
        if (seeks_fixes)
            *ranked = gs_rank(&what_if, analysis);
    }
    if (seeks_fixes && !subject->beside)
        observe(ranked, analysis, subject, &what_if, &grounds.replay);
    gs_what_if_free(&what_if);

    analysis->suppressed += gs_findings_suppress(&ranked->findings, model->settings);
    gs_findings_suppress(&ranked->no_gain, model->settings);
    gs_findings_weigh(&ranked->findings);
    gs_findings_sort(&ranked->findings);
    grounds.first = ranked->findings.count ? ranked->findings.at : NULL;
    result.replay = grounds.replay;
    if (!subject->beside)
        result.verdict = gs_verdict_reach(analysis, subject, &grounds);
    return result;
}
