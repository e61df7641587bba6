/* Ranks fixes greedily: apply the best, then ask again. It knows fixes by their types alone. */
#ifndef GS_ANALYSIS_RANK_H
#define GS_ANALYSIS_RANK_H

#include "analysis/result.h"
#include "analysis/what_if.h"

typedef struct {
    gs_findings findings, no_gain;
    gs_speedup together_shown, together_all;
} gs_ranked;

/* Leaves the fixes applied in `what_if`. Of the analysis, it adds only to the text, the count of
 * suppressed findings and the explanation. */
gs_ranked gs_rank(gs_what_if *what_if, gs_analysis *analysis);

#endif
