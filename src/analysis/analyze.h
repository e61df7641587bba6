/* From a model to its result. */
#ifndef GS_ANALYSIS_ANALYZE_H
#define GS_ANALYSIS_ANALYZE_H

#include "analysis/result.h"

/* Judges each phase. Fails only for an --iteration that does not exist. Safe to call from several
 * threads, each with its own model. */
int gs_analyze(gs_analysis *analysis, const gs_model *model, gs_error *error);

#endif
