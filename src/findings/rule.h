/* The rules, and what each is given to work with. */
#ifndef GS_FINDINGS_RULE_H
#define GS_FINDINGS_RULE_H

#include "analysis/analysis.h"
#include "replay/replay.h"
#include "util/tally.h"

typedef struct gs_search gs_search;
typedef struct gs_candidate gs_candidate;

/* A kind of fix. */
typedef struct {
    const char *rule;
    const char *also;    /* another rule that always sees the same cause, or NULL */
    const char *wording; /* the prefix of its keys in report/advice */
    void (*edit)(gs_dag *dag, const gs_candidate *candidate);
    /* Optional: adds facts to, or corrects, a finding that is filled from the leading step. */
    void (*describe)(gs_finding *finding, const gs_search *search, const gs_candidate *candidate);
    /* Gives way to another fix for the same cause that saves this share of what it would. Its
     * edit is then tried after the other's, and must allow for steps that have gone. */
    double yields;
    bool ceiling;     /* its figure is the most that can be gained */
    bool unproven;    /* it needs independence that a trace cannot show */
    bool follows;     /* though unproven, it gets its figure once the certain fixes are in */
    bool suspect;     /* users blame it however little time it takes, so they are told */
    bool no_advice;   /* worth a word only where it gains nothing */
    bool last_resort; /* tried only when no other fix gains */
} gs_fix;

/* A fix for some steps of the DAG. */
struct gs_candidate {
    const gs_fix *fix;
    uint64_t key;     /* the same in every round */
    gs_indexes steps; /* GS_NONE ends a run of them, for fixes that work on runs */
    gs_tally places;  /* the time affected, by line and function called */
    int64_t affected;
    double min_gain; /* where it needs more than the configured gain to be a finding */
    int64_t saved;
};

/* One round of looking for fixes, in a DAG that has the earlier rounds' fixes applied. */
struct gs_search {
    const gs_model *model;
    const gs_dag *dag;
    const gs_replay *replay;
    gs_spans busy; /* the GPU in that replay */
    gs_arena *arena;
    int round;
    GS_LIST(gs_candidate) candidates;
    gs_map index;
};

typedef struct {
    const char *name;
    /* Offers fixes whose gain the replay works out. */
    void (*propose)(gs_search *search);
    /* Adds findings that need no replay. */
    void (*observe)(gs_analysis *analysis, const gs_model *model);
} gs_rule;

/* Ended by one with no name. Where two fixes gain the same, the earlier rule's is taken. */
extern const gs_rule gs_rules[];

void gs_batched_submit_propose(gs_search *search);
void gs_explicit_sync_propose(gs_search *search);
void gs_first_use_observe(gs_analysis *analysis, const gs_model *model);
void gs_hidden_sync_propose(gs_search *search);
void gs_idle_gap_observe(gs_analysis *analysis, const gs_model *model);
void gs_idle_gap_propose(gs_search *search);
void gs_launch_bound_propose(gs_search *search);
void gs_low_occupancy_observe(gs_analysis *analysis, const gs_model *model);
void gs_managed_migration_propose(gs_search *search);
void gs_no_overlap_propose(gs_search *search);
void gs_no_overlap_offer_copies(gs_search *search);
void gs_no_overlap_offer_threads(gs_search *search);
void gs_no_overlap_observe(gs_analysis *analysis, const gs_model *model);
void gs_pageable_copy_propose(gs_search *search);
void gs_queue_full_observe(gs_analysis *analysis, const gs_model *model);
void gs_repeated_setup_propose(gs_search *search);

/* The candidate for this fix and group, made on first use. Valid until the next call. */
gs_candidate *gs_search_candidate(gs_search *search, const gs_fix *fix, uint64_t group);
/* Adds a step, and the time that the cause takes there. The place with most becomes the finding's.
 */
void gs_candidate_add(gs_candidate *candidate, const gs_dag *dag, uint32_t step, int64_t ns);
void gs_candidate_end_run(gs_candidate *candidate);
/* The place with most time, of those that have a name if any has; and its first step. */
gs_tally_entry gs_candidate_top(const gs_candidate *candidate, const gs_dag *dag);
const gs_step *gs_candidate_lead(const gs_candidate *candidate, const gs_dag *dag);
/* The share of the slice's iterations that have a step of it. */
double gs_candidate_reach(const gs_candidate *candidate, const gs_dag *dag);
/* Calls `edit` for each run of steps. */
void gs_candidate_each_run(gs_dag *dag, const gs_candidate *candidate,
                           void (*edit)(gs_dag *dag, const uint32_t *steps, size_t count));
/* A key for the step's line and the function that it calls. */
uint64_t gs_step_place_key(const gs_dag *dag, const gs_step *step);

/* How much of a span of the replay the GPU is idle. */
static inline int64_t gs_search_idle(const gs_search *search, gs_span span)
{
    return span.end - span.start - gs_spans_overlap(&search->busy, span);
}

/* Loops with `step` pointing at each step of a candidate. */
#define GS_EACH_STEP(step, dag, candidate)                                                         \
    GS_EACH(step##_index, (candidate)->steps)                                                      \
        for (gs_step * (step) = *step##_index == GS_NONE ? NULL : &(dag)->steps.at[*step##_index]; \
             (step); (step) = NULL)

#endif
