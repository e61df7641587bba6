/* The loops' statistics, their slow iterations and the findings about those. */
#ifndef GS_ANALYSIS_LOOP_SUMMARY_H
#define GS_ANALYSIS_LOOP_SUMMARY_H

#include "analysis/analysis.h"

/* Fills the analysis's `loops` and `iteration_lines`, and adds a `jitter` finding for each cause.
 * Fails for an --iteration that does not exist. */
int gs_jitter_analyze(gs_analysis *analysis, const gs_model *model, gs_error *error);

#endif
