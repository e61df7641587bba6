/* From the TRACE arguments of a command to one worded analysis.
 *
 * A path is a gapscope file, another profiler's trace, a JSON report, or a folder of such. The
 * processes in them are analysed in parallel, each worker holding one trace, and then merged. */
#ifndef GS_JOB_JOB_H
#define GS_JOB_JOB_H

#include "analysis/result.h"
#include "breakdown/breakdown.h"

typedef struct gs_job gs_job;

/* `analysis` is that process's own, and worded. Both are valid only during the call. */
typedef int gs_job_visitor(const gs_model *model, const gs_analysis *analysis, void *context,
                           gs_error *error);

/* Finds the files and recognises them. `settings` must outlive the job. */
gs_job *gs_job_open(const char *const *paths, size_t count, const gs_settings *settings,
                    gs_error *error);
/* Before gs_job_analyze: gives its result a census, which takes another pass over all calls. */
void gs_job_take_census(gs_job *job);
/* The result belongs to the job. Fails with GS_BAD_TRACE where no process has CUDA activity. */
const gs_analysis *gs_job_analyze(gs_job *job, gs_error *error);
/* In place of gs_job_analyze: the sum of all processes' breakdowns, which belongs to the job. Fails
 * likewise, and for a JSON report. `request` has no visitor. */
const gs_breakdown *gs_job_break_down(gs_job *job, const gs_breakdown_request *request,
                                      gs_error *error);
/* After gs_job_analyze: fails, with GS_BAD_TRACE, where the analysis cannot vouch for the job: a
 * file of it was unusable, or no GPU work was selected. */
int gs_job_check_coverage(const gs_job *job, gs_error *error);
/* After gs_job_analyze: fails, with GS_BAD_CALL, for a JSON report that was not made with the
 * settings' deadline. */
int gs_job_check_deadline(const gs_job *job, gs_error *error);
/* After gs_job_analyze: the model of the process whose times, loops and first finding the analysis
 * quotes. It belongs to the job. NULL where that process came from a JSON report. */
const gs_model *gs_job_model(gs_job *job);
/* After gs_job_analyze: visits each process that has a trace, in the order of ranks. Stops at the
 * first failure. */
int gs_job_visit(gs_job *job, gs_job_visitor *visit, void *context, gs_error *error);
/* Accepts NULL. */
void gs_job_free(gs_job *job);

/* Whether the file is a trace, of ours or another profiler's, that an output must not replace. */
bool gs_job_is_trace(const char *path);

#endif
