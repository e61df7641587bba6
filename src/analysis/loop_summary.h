/* The loops' statistics, their slow iterations and the findings about those. */
#ifndef GS_ANALYSIS_LOOP_SUMMARY_H
#define GS_ANALYSIS_LOOP_SUMMARY_H

#include "analysis/result.h"

/* Fills the analysis's `loops`, and returns a `jitter` finding for each cause. */
gs_findings gs_loops_summarize(gs_analysis *analysis, const gs_model *model);

#endif
