/* The options that say what to analyse, shared by run, report, top, diff and check. */
#ifndef GS_CLI_SELECTION_H
#define GS_CLI_SELECTION_H

#include "cli/command.h"
#include "config/config.h"
#include "job/job.h"

/* --range, --from, --to, --loop, --deadline and --config. */
extern const gs_option gs_selection_options[];

/* The configuration, with those options over its settings. Release it with gs_config_free, even
 * after a failure. */
int gs_selection_load(gs_config *config, const gs_arguments *arguments, gs_error *error);
/* gs_job_analyze, which also refuses a --deadline that the job's JSON reports cannot follow. One
 * from the file or the environment is only a default. Accepts a NULL job, and keeps its error. */
const gs_analysis *gs_selection_analyze(const gs_config *config, gs_job *job, gs_error *error);

#endif
