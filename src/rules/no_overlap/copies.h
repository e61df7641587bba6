/* no-overlap, for a loop whose copies and kernels take turns in one stream. */
#ifndef GS_RULES_NO_OVERLAP_COPIES_H
#define GS_RULES_NO_OVERLAP_COPIES_H

#include "findings/rule.h"

void gs_no_overlap_offer_copies(gs_search *search);

#endif
