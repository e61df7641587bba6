/* Whether a group waits for one of its members, and why that one is late. */
#ifndef GS_RULES_STRAGGLER_BLAME_H
#define GS_RULES_STRAGGLER_BLAME_H

#include "rules/straggler/arrivals.h"

typedef enum {
    GS_BLAME_UNMET,    /* what was measured is not waiting */
    GS_BLAME_NOBODY,   /* they wait too little, or the cause lies outside the group */
    GS_BLAME_CHANGING, /* they wait much, but not for any one */
    GS_BLAME_LATEST,
} gs_blame;

/* The participants' `waiting` holds that at the collectives of all groups. */
gs_blame gs_group_blame(const gs_comparison *group);
/* How long a typical member waited, for whichever came last. */
int64_t gs_group_lateness(const gs_comparison *group);

/* The share of its time that a member's GPU works, and that of a typical other member. */
double gs_group_own_work(const gs_arrivals *member);
double gs_group_others_work(const gs_comparison *group, const gs_arrivals *member);
/* Whether its GPU's extra work is what makes it late. */
bool gs_group_work_explains(const gs_comparison *group, const gs_arrivals *member);

#endif
