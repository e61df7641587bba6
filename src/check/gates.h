/* An analysis held against the budgets: one gate for each budget that is set. */
#ifndef GS_CHECK_GATES_H
#define GS_CHECK_GATES_H

#include "config/config.h"
#include "config/draft.h"
#include "report/diff/diff.h"

#include <stdio.h>

typedef enum {
    GS_GATE_PASSED,
    GS_GATE_BROKEN,
    GS_GATE_UNMEASURED, /* the trace lacks what the budget needs; never a pass */
} gs_gate_outcome;

typedef struct {
    const char *name; /* the budget's key */
    gs_gate_outcome outcome;
    const char *text; /* printable */
} gs_gate;

typedef struct {
    GS_LIST(gs_gate) list;
    gs_arena arena;
} gs_gates;

/* `good` is the analysis of the baseline's trace, or NULL to go by the baseline's figures. */
void gs_gates_judge(gs_gates *gates, const gs_budgets *budgets, const gs_analysis *good,
                    const gs_analysis *analysis);
/* For a check that could not be made: one gate, unmeasured, that says why. */
void gs_gates_from_error(gs_gates *gates, const gs_error *error);
size_t gs_gates_count(const gs_gates *gates, gs_gate_outcome outcome);
void gs_gates_free(gs_gates *gates);

/* Sets the median pace, or the window's length where there is no main loop. */
void gs_baseline_measure(gs_baseline *baseline, const gs_analysis *analysis);
/* Whether the finding is the rule's, alone or with others. `rule` is an fnmatch pattern. */
bool gs_finding_has_rule(const gs_finding *finding, const char *rule);
/* NULL where there is none. */
const gs_loop_summary *gs_analysis_main_loop(const gs_analysis *analysis);
/* Why the main loop's pace is not known, or NULL. */
const char *gs_pace_obstacle(const gs_analysis *analysis);

void gs_gates_write_text(const gs_gates *gates, FILE *stream);
void gs_gates_write_junit(const gs_gates *gates, FILE *stream);

/* Adds budgets that this run meets, with room for noise. */
int gs_budgets_add_initial(gs_draft *draft, const gs_settings *settings,
                           const gs_analysis *analysis, gs_error *error);
/* Adds, under `report:`, each part of the selection that the draft does not yet have, and returns
 * how many. Fails where the draft selects something else. */
int gs_budgets_add_selection(gs_draft *draft, const gs_settings *settings, gs_error *error);

#endif
