/* The report's short table of ranges. */
#ifndef GS_ANALYSIS_RANGES_H
#define GS_ANALYSIS_RANGES_H

#include "analysis/result.h"

/* Fills the analysis's `ranges`. */
void gs_ranges_list(gs_analysis *analysis, const gs_model *model);

#endif
