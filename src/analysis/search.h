/* One round of the search for fixes: what the rules offer, and what each offer would save. */
#ifndef GS_ANALYSIS_SEARCH_H
#define GS_ANALYSIS_SEARCH_H

#include "findings/candidate.h"

/* Fills the search's candidates, but for those whose keys are in `retired`. Suppressed ones are
 * added to `retired`; it returns how many. */
int64_t gs_search_run(gs_search *search, gs_map *retired);
void gs_search_free(gs_search *search);

/* Whether most of what one of two fixes takes off the critical path is what the other takes. */
bool gs_candidates_share_cause(const gs_candidate *a, const gs_candidate *b);

#endif
