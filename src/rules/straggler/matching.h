/* Finds who meets whom at each barrier. */
#ifndef GS_RULES_STRAGGLER_MATCHING_H
#define GS_RULES_STRAGGLER_MATCHING_H

#include "rules/straggler/alignment.h"

/* The aligned sides of one barrier, in the order of their participants. */
typedef GS_LIST(gs_side) gs_match;
typedef GS_LIST(gs_match) gs_matches;

/* Of the participants with collectives, or else of those without. A match may have one side. */
gs_matches gs_matches_find(const gs_participants *participants, bool collective);
void gs_matches_free(gs_matches *matches);

#endif
