/* The parts of an analysis that are counted, not judged. */
#ifndef GS_ANALYSIS_SUMMARY_H
#define GS_ANALYSIS_SUMMARY_H

#include "analysis/result.h"

/* Fills the counts, rates, devices, kernels and failed calls. */
void gs_summary_count(gs_analysis *analysis, const gs_model *model);
/* Adds the row for the table of ranks, once the verdict and the loops are there. */
void gs_summary_add_process(gs_analysis *analysis, const gs_model *model);

#endif
