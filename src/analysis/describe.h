/* From a candidate to its finding. */
#ifndef GS_ANALYSIS_DESCRIBE_H
#define GS_ANALYSIS_DESCRIBE_H

#include "analysis/result.h"
#include "findings/candidate.h"

/* With no figure yet. */
gs_finding gs_candidate_describe(const gs_candidate *candidate, const gs_search *search,
                                 bool helps);

/* Says what limits the program once the fix is in, from that DAG's path. */
void gs_finding_say_then(gs_finding *finding, gs_analysis *analysis, const gs_dag *dag,
                         const gs_path *path);

/* The calls of its steps, in order. The caller frees them. */
gs_indexes gs_describe_calls(const gs_candidate *candidate, const gs_dag *dag);

#endif
