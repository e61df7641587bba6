/* `report --iteration`: one iteration, line by line, beside a typical one. */
#ifndef GS_ANALYSIS_ITERATION_LINES_H
#define GS_ANALYSIS_ITERATION_LINES_H

#include "analysis/result.h"

/* Fails for an iteration that does not exist. */
int gs_iteration_lines_fill(gs_analysis *analysis, const gs_model *model, gs_error *error);

#endif
