/* Two runs compared: their time, their findings, and the gain predicted beside the gain measured.
 */
#ifndef GS_REPORT_DIFF_DIFF_H
#define GS_REPORT_DIFF_DIFF_H

#include "analysis/result.h"

#include <stdio.h>

/* What is timed. */
typedef enum {
    GS_BASIS_ITERATION, /* a steady iteration of the main loop; its latency where paced */
    GS_BASIS_WORK,      /* all but start-up, where the change regrouped or removed the loop */
    GS_BASIS_WINDOW,
} gs_basis;

typedef struct {
    int64_t traced;
    int64_t untraced; /* with the estimated cost of tracing taken off */
    int64_t noise;    /* how far another run's `untraced` is likely to lie from it */
} gs_pace;

/* GS_BASIS_ITERATION needs a main loop. */
gs_pace gs_pace_of(const gs_analysis *analysis, gs_basis basis);

/* What two runs can be compared by. */
gs_basis gs_basis_choose(const gs_analysis *before, const gs_analysis *after);
/* Whether the main loops, which both have, differ so much that they may not be the same one. */
bool gs_loops_differ(const gs_analysis *before, const gs_analysis *after);
/* The option that would give both runs the same loop. */
const char *gs_loops_remedy(gs_arena *arena, const gs_analysis *before, const gs_analysis *after);
/* False for a trace of calls alone. */
bool gs_analysis_has_gpu_times(const gs_analysis *analysis);

typedef enum {
    GS_FATE_WENT,
    GS_FATE_STAYED,
    GS_FATE_CAME,
} gs_fate;

typedef struct {
    gs_fate fate;
    const gs_finding *before, *after; /* NULL in the run that lacks it */
    bool no_gain;                     /* it went, but had been listed as no help */
} gs_change;

typedef GS_LIST(gs_change) gs_changes;

/* In the order of gs_fate. A finding stays itself when its line moves. */
gs_changes gs_changes_find(const gs_analysis *before, const gs_analysis *after);

typedef enum {
    GS_OUTCOME_FASTER,
    GS_OUTCOME_SLOWER,
    GS_OUTCOME_SAME, /* within the noise */
} gs_outcome;

typedef struct {
    const gs_analysis *before, *after;
    gs_basis basis;
    bool doubtful; /* the two loops may not be the same one */
    gs_pace pace_before, pace_after;
    gs_outcome outcome;
    gs_speedup measured;
    gs_speedup predicted; /* for the findings that went */
    gs_changes changes;   /* the caller frees `changes.at` */
} gs_diff;

gs_diff gs_diff_compare(const gs_analysis *before, const gs_analysis *after);

void gs_diff_text(FILE *stream, const gs_diff *diff);
void gs_diff_json(FILE *stream, const gs_diff *diff);

typedef struct {
    const char *name, *before, *after;
} gs_diff_figure;

/* What the text and the page say; NULL where there is nothing to. */
typedef struct {
    const char *headline, *basis, *measured, *predicted, *agreement;
    struct {
        gs_diff_figure *at;
        size_t count;
    } figures;
} gs_diff_words;

/* All of the result lives in `arena`. */
gs_diff_words gs_diff_word(gs_arena *arena, const gs_diff *diff);
/* What its fix was worth, and is now. */
const char *gs_change_worth(gs_arena *arena, const gs_diff *diff, const gs_change *change);
const char *gs_fate_name(gs_fate fate);
const char *gs_outcome_name(gs_outcome outcome);

static inline const gs_finding *gs_change_finding(const gs_change *change)
{
    return change->after ? change->after : change->before;
}

#endif
