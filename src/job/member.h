/* One member of a job: a process with a trace, or a JSON report of some processes. */
#ifndef GS_JOB_MEMBER_H
#define GS_JOB_MEMBER_H

#include "analysis/result.h"
#include "breakdown/breakdown.h"
#include "import/source.h"
#include "job/sharing.h"
#include "rules/straggler/straggler.h"
#include "symbols/symbols.h"

typedef enum {
    GS_MEMBER_NEW,
    GS_MEMBER_SHARING,  /* its GPU work is in the job's record of shared devices */
    GS_MEMBER_ANALYSED, /* as if it had its devices to itself, unless it has been SHARING */
    GS_MEMBER_FAILED,
} gs_member_state;

typedef struct {
    const gs_source *source;
    size_t process; /* within the source */
    bool is_report;
    bool optional;  /* it was found in a folder or beside others, so the job can do without it */
    bool inactive;  /* it failed for having no CUDA activity, and none was lost */
    bool bystander; /* it only asked CUDA some questions, as launchers and compilers' workers do */
    bool helper;    /* it does next to none of the job's GPU work */
    bool works;     /* its window holds GPU work; with no GPU times, calls that issue some */
    bool shares;
    bool takes_census;
    const gs_breakdown_request *request; /* with one, a breakdown takes the analysis's place */
    gs_member_state state;
    gs_error error;
    gs_analysis analysis; /* worded, with a summary of each of its processes */
    gs_participants participants;
    gs_breakdown breakdown;
} gs_member;

/* What all members use. Threads share it. */
typedef struct {
    const gs_settings *settings;
    gs_resolver *resolver;
    gs_sharing sharing;
} gs_job_env;

/* A member's trace and model: the memory that only one member for each worker holds at a time. */
typedef struct {
    gs_trace *trace;
    gs_spans *foreign;
    gs_model model;
    bool has_model;
} gs_loaded;

/* These put a failure in the member's state and error. Release `loaded` even then. */
int gs_member_load(gs_member *member, gs_job_env *env, gs_loaded *loaded);
int gs_member_model(gs_member *member, gs_job_env *env, gs_loaded *loaded);
int gs_member_analyze(gs_member *member, const gs_loaded *loaded);
int gs_member_read_report(gs_member *member);

/* Whether it failed through a fault of its file, not for lacking CUDA work or the selection. */
bool gs_member_is_unusable(const gs_member *member);

void gs_loaded_free(gs_loaded *loaded);
/* Forgets the analysis. */
void gs_member_clear(gs_member *member);

#endif
