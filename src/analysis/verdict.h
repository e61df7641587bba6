/* The first lines of a report: what limits the program, and where an iteration's time goes. */
#ifndef GS_ANALYSIS_VERDICT_H
#define GS_ANALYSIS_VERDICT_H

#include "analysis/analysis.h"
#include "replay/limit.h"

/* Needs the findings, the loops and the kernels. `bound` is NULL where there was no replay. */
void gs_verdict_reach(gs_analysis *analysis, const gs_model *model, const gs_bound *bound);

#endif
