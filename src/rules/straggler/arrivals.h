/* Works out who waited for whom at one barrier.
 *
 * A collective ends for all at once, so each rank waited for as long as its kernel ran beyond the
 * shortest. That needs no common clock. Host code is compared in the same way across hosts; on one
 * host, the arrival times themselves are. */
#ifndef GS_RULES_STRAGGLER_ARRIVALS_H
#define GS_RULES_STRAGGLER_ARRIVALS_H

#include "rules/straggler/matching.h"

typedef struct {
    gs_participant *participant;
    int64_t last_count; /* how often it came last */
    int64_t lateness;   /* how long a typical participant waited for it */
    int64_t margin;     /* how long all the others waited for it */
    int64_t waiting;
} gs_arrivals;

/* Of those who meet at one barrier, or at several. */
typedef struct {
    GS_LIST(gs_arrivals) arrivals; /* for each of them; the caller frees it */
    int64_t count;                 /* how often they met */
    int64_t slack; /* of host code: the usual time from the last arrival to the first departure */
    bool one_clock;
    bool by_computing; /* their times are alike, and their use of the processor told them apart */
    const gs_barrier *longest; /* where most of the waiting was; NULL where they do not meet */
} gs_comparison;

/* The match has two sides or more. */
gs_comparison gs_match_compare(const gs_match *match);
/* The one that was waited for most. */
const gs_arrivals *gs_comparison_latest(const gs_comparison *comparison);

#endif
