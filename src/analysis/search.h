/* One round of the search for fixes: what the rules offer, and what each offer would save. */
#ifndef GS_ANALYSIS_SEARCH_H
#define GS_ANALYSIS_SEARCH_H

#include "findings/rule.h"

/* Fills the search's candidates, but for those whose keys are in `retired`. Suppressed ones are
 * added to `retired` and counted in the analysis. */
void gs_search_run(gs_search *search, gs_analysis *analysis, gs_map *retired);
void gs_search_free(gs_search *search);

/* What the replay saves with one fix, or with two; `second` may be NULL. */
int64_t gs_search_try(const gs_search *search, const gs_candidate *first,
                      const gs_candidate *second);

/* The finding for a candidate, with no figure yet. */
gs_finding gs_candidate_describe(const gs_candidate *candidate, const gs_search *search,
                                 bool helps);

#endif
