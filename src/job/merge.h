/* Makes one analysis of the members'. It borrows their text and inner lists, so they outlive it. */
#ifndef GS_JOB_MERGE_H
#define GS_JOB_MERGE_H

#include "job/member.h"

typedef GS_LIST(gs_member *) gs_members;

typedef struct {
    gs_analysis result;
    gs_members members; /* those that were analysed, in the order of their ranks */
    gs_member *quoted;  /* whose verdict, loops and clock the result has */
    gs_members pool;    /* a server's workers, whose main loops the result has as one; or none */
    const gs_participant *straggler; /* or NULL */
    gs_participants participants;
    size_t cohorts;   /* the runs or profiling cycles that the participants come from */
    bool from_totals; /* the participants were made of summaries, and are the merge's own */
    gs_analysis own;  /* findings, notes and text that no member has */
} gs_merge;

/* At least one of the members has been analysed. */
void gs_merge_build(gs_merge *merge, gs_member *members, size_t count, const gs_job_env *env);
void gs_merge_free(gs_merge *merge);

/* Its parts. */
gs_members gs_merge_find_pool(const gs_merge *merge);
void gs_merge_requests(gs_merge *merge);
void gs_merge_findings(gs_merge *merge, const gs_settings *settings);
void gs_merge_devices(gs_merge *merge, const gs_job_env *env);
void gs_merge_totals(gs_merge *merge);
void gs_merge_census(gs_merge *merge);
void gs_merge_notes(gs_merge *merge, const gs_member *members, size_t count);

/* A key that is not yet in `taken`: two items of one member stay two, however alike. */
uint64_t gs_merge_fresh_key(gs_map *taken, uint64_t key);
/* The text for a key of the wording, which takes the facts over. */
const char *gs_merge_word(gs_merge *merge, const char *key, gs_facts facts);

#endif
