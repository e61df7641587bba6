/* What limits a subject, and where an iteration's time goes. */
#ifndef GS_ANALYSIS_VERDICT_H
#define GS_ANALYSIS_VERDICT_H

#include "analysis/result.h"
#include "findings/subject.h"
#include "replay/critical_path.h"

/* What a verdict rests on, besides the trace. */
typedef struct {
    gs_replay_summary replay;
    gs_path_times path;      /* of the unedited, untraced replay */
    int64_t iterations;      /* that the path covers */
    bool trusted;            /* the replay reproduces the trace */
    const gs_finding *first; /* the subject's, or NULL */
} gs_grounds;

/* Needs the analysis's loops and kernels. */
gs_verdict gs_verdict_reach(gs_analysis *analysis, const gs_subject *subject,
                            const gs_grounds *grounds);

#endif
