/* Which participants can have waited for each other. A folder may hold several profiling cycles or
 * runs of the same ranks; each of those is one cohort. */
#ifndef GS_JOB_COHORTS_H
#define GS_JOB_COHORTS_H

#include "analysis/result.h"
#include "rules/straggler/straggler.h"

/* When a participant's process was traced. In double, as a JSON report may hold any number. */
typedef struct {
    double start, end;
    bool wall_clock;
} gs_presence;

typedef GS_LIST(gs_participants) gs_cohorts;

gs_presence gs_presence_of(const gs_analysis *analysis, const gs_process_summary *process);

/* Moves each cohort's participants together, and returns those parts of `participants`, earliest
 * first. `presences` has one for each participant. Release the result with free(cohorts.at) alone.
 */
gs_cohorts gs_cohorts_form(gs_participants *participants, const gs_presence *presences);

#endif
