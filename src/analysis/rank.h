/* Ranks fixes greedily: apply the best, then ask again. */
#ifndef GS_ANALYSIS_RANK_H
#define GS_ANALYSIS_RANK_H

#include "analysis/analysis.h"
#include "replay/limit.h"

/* Adds the findings for the main loop, or for the window where there is none, with what will not
 * help and the replay's summary. False where nothing can be predicted; else `bound` says what
 * limits the untraced program. */
bool gs_rank_main(gs_analysis *analysis, const gs_model *model, gs_bound *bound);

/* Adds the findings for a stretch before or after the main loop, or for another thread's loop. */
void gs_rank_beside(gs_analysis *analysis, const gs_model *model, gs_slice slice);

#endif
