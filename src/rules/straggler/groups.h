/* Compares the participants within each group: a set of them that meet at the same barriers. */
#ifndef GS_RULES_STRAGGLER_GROUPS_H
#define GS_RULES_STRAGGLER_GROUPS_H

#include "rules/straggler/arrivals.h"

typedef GS_LIST(gs_comparison) gs_groups;

/* A participant may be in several groups, or in none. Each has its `longest`. */
gs_groups gs_groups_compare(const gs_participants *participants);
void gs_groups_free(gs_groups *groups);

#endif
