/* What a rule is. src/analysis/rules.c lists them. */
#ifndef GS_FINDINGS_RULE_H
#define GS_FINDINGS_RULE_H

#include "findings/candidate.h"

/* What a rule that needs no replay is given, and where it puts what it finds. */
typedef struct {
    const gs_model *model;
    const gs_subject *subject;
    const gs_slice *slice; /* what was replayed of the subject, or NULL */
    double untraced;       /* the share of traced time that is left without the tracer */
    gs_arena *arena;
    gs_findings *findings, *no_gain; /* the subject's own */
} gs_observation;

typedef struct {
    const char *name;
    /* Offers fixes whose gain the replay works out. */
    void (*propose)(gs_search *search);
    void (*observe)(const gs_observation *observation);
} gs_rule;

/* The scope of a figure for the subject. */
static inline gs_scope gs_subject_scope(const gs_subject *subject)
{
    if (!subject->loop)
        return GS_SCOPE_WINDOW;
    return subject->headline ? GS_SCOPE_LOOP : GS_SCOPE_OTHER_LOOP;
}

#endif
