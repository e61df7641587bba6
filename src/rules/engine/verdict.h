/* The first lines of a report: what limits the program, and where an iteration's time goes. */
#ifndef GS_RULES_ENGINE_VERDICT_H
#define GS_RULES_ENGINE_VERDICT_H

#include "model/replay/limit.h"
#include "rules/analysis.h"

/* Needs the findings, the loops and the kernels. `bound` is NULL where there was no replay. */
void gs_verdict_reach(gs_analysis *analysis, const gs_model *model, const gs_bound *bound);

#endif
