/* What `try` sets out to measure, and what it finds. */
#ifndef GS_TRIAL_TRIALS_H
#define GS_TRIAL_TRIALS_H

#include "findings/finding.h"
#include "findings/subject.h"
#include "trial/plan.h"

enum {
    GS_MOST_FIXES_TRIED = 12,
    GS_MOST_TRIALS = GS_MOST_FIXES_TRIED + 2 /* together, with and without unproven ones */
};

/* Bit n stands for trial n. */
typedef uint32_t gs_trial_set;

/* A lap, and what the trace says of it. */
typedef struct {
    gs_lap lap;
    const gs_loop *loop; /* NULL for the window */
    gs_scope scope;
    gs_place place;     /* of the loop */
    gs_span span;       /* in the trace */
    int64_t iterations; /* 0 where it is not a known number of them */
    int64_t count;      /* of the counted calls in the whole run */
    bool shared;        /* other threads than the loop's make many of them */
    bool partial;       /* the recording ended before the program, so `count` is too low */
    bool rough;         /* the trace lacks earlier calls, so it spans most of the run instead */
} gs_course;

/* Of some timed runs. One that did not get through a lap has no time for it. */
typedef struct {
    gs_values laps[GS_MOST_LAPS];
    gs_values wall;
} gs_timings;

typedef struct {
    /* Its own fix, unless it puts others `together`. */
    const char *rule, *fix_id, *call;
    gs_site site;
    gs_finding *finding; /* NULL for a fix that the report does not list */
    gs_subject subject;  /* with no model where the fix is another process's */
    gs_indexes calls;    /* sorted */
    gs_plan own;
    bool loose;        /* its experiments may make only a part of the fix */
    int64_t host_code; /* for each launch, where that would limit its graph; else 0 */

    bool together;
    gs_trial_set parts; /* whose own experiments it runs */
    gs_trial_set rival; /* the same fix in a more careful form, which this one would replace */
    size_t course;
    double predicted; /* 0 where there is no figure */
    bool ceiling;

    gs_process_tally tally; /* of its checking run, over all processes */
    bool timed;
    gs_timings times;
    const gs_timings *unchanged; /* the runs that took turns with its own */
    gs_trial_outcome outcome;
    bool holds; /* it gained, lost nowhere, and gave the same results */
    bool saved;
} gs_trial;

typedef struct {
    gs_finding *finding;
    const char *why;
} gs_untried;

/* Start it zeroed. It borrows from a job, which has to outlive it. */
typedef struct {
    gs_trial at[GS_MOST_TRIALS];
    size_t count;
    GS_LIST(gs_untried) untried;
    GS_LIST(gs_course) courses;
    gs_timings unchanged, unchanged_again; /* the second took turns with fixes together */
    bool checked;                          /* the unchanged program was run twice */
    const char *unsteady;                  /* why those runs vouch for no results, or NULL */
    int64_t rounds;                        /* of timed runs */
    int64_t runs;                          /* of the program, in all */
    gs_arena arena;
} gs_trials;

static inline gs_trial_set gs_trial_bit(const gs_trials *trials, const gs_trial *trial)
{
    return UINT32_C(1) << (trial - trials->at);
}

/* A bit for each kind among the own experiments of those trials. */
unsigned gs_trials_kinds(const gs_trials *trials, gs_trial_set parts);
/* What they rest on, as clauses; or NULL. */
const char *gs_trials_assumptions(const gs_trials *trials, gs_trial_set parts, gs_arena *arena);
/* Whether all of them keep CUDA's meaning. */
bool gs_trials_are_proven(const gs_trials *trials, gs_trial_set parts);
/* Their experiments, each with that speed-up. Release it with gs_plan_free. */
gs_plan gs_trials_plan(const gs_trials *trials, gs_trial_set parts, double measured);
/* Adds a clause to the outcome's `why`. */
void gs_trial_remark(gs_trials *trials, gs_trial *trial, const char *format, ...) GS_PRINTF(3, 4);
/* Frees what the trial holds, and zeroes it. */
void gs_trial_clear(gs_trial *trial);
void gs_trials_free(gs_trials *trials);

#endif
