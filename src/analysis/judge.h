/* Judges one subject: replays it, ranks its fixes, runs the other rules and reaches its verdict. */
#ifndef GS_ANALYSIS_JUDGE_H
#define GS_ANALYSIS_JUDGE_H

#include "analysis/rank.h"

typedef struct {
    gs_ranked ranked; /* in order, without suppressed findings */
    gs_verdict verdict;
    gs_replay_summary replay;
    bool unknown_events; /* some streams wait for events that the trace lacks */
} gs_judgement;

/* Needs the analysis's loops and kernels. Without `seeks_fixes` there is only a verdict. */
gs_judgement gs_judge(gs_analysis *analysis, const gs_subject *subject, bool seeks_fixes);

/* Takes out the findings that the configuration hides, and returns how many. */
int64_t gs_findings_suppress(gs_findings *findings, const gs_settings *settings);

#endif
