/* The table of rules. */
#ifndef GS_ANALYSIS_RULES_H
#define GS_ANALYSIS_RULES_H

#include "findings/rule.h"

/* Ended by NULL. Where two fixes gain the same, the earlier rule's is taken. */
extern const gs_rule *const gs_rules[];

/* For checking configuration; NULL past the last. */
const char *gs_rule_name(size_t index);

#endif
