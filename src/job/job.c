#include "job/job.h"

#include "job/coverage.h"
#include "job/inputs.h"
#include "job/merge.h"
#include "job/workers.h"
#include "util/units.h"

#include <stdlib.h>
#include <unistd.h>

struct gs_job {
    gs_inputs inputs;
    GS_LIST(gs_member) members;
    gs_job_env env;
    gs_merge merge;
    gs_breakdown breakdown;
    gs_loaded kept; /* the quoted member's, once it has been loaded for good */
};

static void add_members(gs_job *job, const gs_input *input)
{
    gs_member member = {
        .source = &input->source,
        .is_report = input->is_report,
        .optional = input->in_folder || input->source.processes.count > 1,
    };
    if (input->damage) {
        member.state = GS_MEMBER_FAILED;
        gs_fail(&member.error, GS_BAD_TRACE, "%s", input->damage);
        GS_PUSH(job->members, member);
    }
    for (; member.process < input->source.processes.count; member.process++)
        GS_PUSH(job->members, member);
}

gs_job *gs_job_open(const char *const *paths, size_t count, const gs_settings *settings,
                    gs_error *error)
{
    gs_job *job = gs_alloc(1, sizeof *job);
    job->env = (gs_job_env){settings, gs_resolver_new(), GS_SHARING_EMPTY};
    for (size_t i = 0; i < count; i++) {
        if (gs_inputs_add(&job->inputs, paths[i], error) < 0) {
            gs_job_free(job);
            return NULL;
        }
    }
    GS_EACH(input, job->inputs.list)
        add_members(job, input);
    return job;
}

void gs_job_take_census(gs_job *job)
{
    GS_EACH(member, job->members)
        member->takes_census = true;
}

/* Most processes have their devices to themselves, and are done after this pass. One that finds
 * another on its device only leaves its GPU work in the record of shared devices. */
static void analyze_alone(void *context, size_t index)
{
    gs_job *job = context;
    gs_member *member = &job->members.at[index];
    gs_job_env *env = &job->env;
    gs_loaded own = {0};
    gs_loaded *loaded = job->members.count == 1 ? &job->kept : &own;
    if (member->is_report) {
        gs_member_read_report(member);
    } else if (member->state == GS_MEMBER_NEW && gs_member_load(member, env, loaded) == 0) {
        if (job->members.count > 1 && gs_sharing_register(&env->sharing, loaded->trace)) {
            gs_sharing_add(&env->sharing, loaded->trace);
            member->shares = true;
            member->state = GS_MEMBER_SHARING;
        } else if (gs_member_model(member, env, loaded) == 0) {
            gs_member_analyze(member, loaded);
        }
    }
    gs_loaded_free(&own);
}

/* The first user of each shared device was analysed before that was known. */
static void add_first_user(void *context, size_t index)
{
    gs_job *job = context;
    gs_member *member = &job->members.at[index];
    if (member->is_report || member->state != GS_MEMBER_ANALYSED)
        return;
    GS_EACH(device, member->analysis.devices)
        member->shares |= gs_sharing_busy(&job->env.sharing, device->uuid) != NULL;
    gs_loaded loaded = {0};
    if (member->shares && gs_member_load(member, &job->env, &loaded) == 0) {
        gs_sharing_add(&job->env.sharing, loaded.trace);
        gs_member_clear(member);
        member->state = GS_MEMBER_SHARING;
    }
    gs_loaded_free(&loaded);
}

static int load_model(gs_job *job, gs_member *member, gs_loaded *loaded)
{
    if (gs_member_load(member, &job->env, loaded) < 0)
        return -1;
    return gs_member_model(member, &job->env, loaded);
}

static void analyze_sharing(void *context, size_t index)
{
    gs_job *job = context;
    gs_member *member = &job->members.at[index];
    gs_loaded loaded = {0};
    if (member->state == GS_MEMBER_SHARING && load_model(job, member, &loaded) == 0)
        gs_member_analyze(member, &loaded);
    gs_loaded_free(&loaded);
}

/* A file that was named must be readable. Beyond that, one analysed process is enough. */
static int check_members(const gs_job *job, gs_error *error)
{
    const gs_member *failed = NULL;
    bool any = false;
    GS_EACH(member, job->members) {
        any |= member->state == GS_MEMBER_ANALYSED;
        if (member->state != GS_MEMBER_FAILED)
            continue;
        if (!member->optional && gs_member_is_unusable(member)) {
            *error = member->error;
            return -1;
        }
        if (!failed || (failed->inactive && !member->inactive))
            failed = member;
    }
    if (any)
        return 0;
    if (!failed)
        return gs_fail(error, GS_BAD_CALL, "name a trace: a file, or a folder of them.");
    *error = failed->error;
    return -1;
}

static int check_settings(const gs_job *job, gs_error *error)
{
    const gs_settings *settings = job->env.settings;
    bool selects = settings->range || settings->loop || settings->from >= 0 || settings->to >= 0 ||
                   settings->iteration >= 0;
    GS_EACH(member, job->members)
        if (member->is_report && selects)
            return gs_fail(error, GS_BAD_CALL,
                           "%s is a finished report, so no window, loop or iteration can be chosen "
                           "in it, by an option or by the configuration. Choose them only when the "
                           "report is written.",
                           member->source->path);
    return 0;
}

static int analyze_members(gs_job *job, gs_error *error)
{
    size_t count = job->members.count;
    gs_workers_run(analyze_alone, job, count, "analysing");
    bool shared = false;
    GS_EACH(member, job->members)
        shared |= member->shares;
    if (shared) {
        gs_workers_run(add_first_user, job, count, "reading shared GPUs");
        gs_workers_run(analyze_sharing, job, count, "analysing shared GPUs");
    }
    return check_members(job, error);
}

const gs_analysis *gs_job_analyze(gs_job *job, gs_error *error)
{
    if (check_settings(job, error) < 0 || analyze_members(job, error) < 0)
        return NULL;
    gs_merge_build(&job->merge, job->members.at, job->members.count, &job->env);
    return &job->merge.result;
}

const gs_breakdown *gs_job_break_down(gs_job *job, const gs_breakdown_request *request,
                                      gs_error *error)
{
    GS_EACH(member, job->members) {
        member->request = request;
        if (!member->is_report)
            continue;
        gs_fail(error, GS_BAD_TRACE,
                "%s is a JSON report, which holds no events to divide. Name the traces instead.",
                member->source->path);
        return NULL;
    }
    if (analyze_members(job, error) < 0)
        return NULL;
    bool any_works = false;
    GS_EACH(member, job->members)
        any_works |= member->state == GS_MEMBER_ANALYSED && !member->bystander;
    GS_EACH(member, job->members) {
        if (member->state == GS_MEMBER_ANALYSED && !(member->bystander && any_works))
            gs_breakdown_merge(&job->breakdown, &member->breakdown);
        else if (member->state == GS_MEMBER_FAILED && !member->inactive)
            GS_PUSH(job->breakdown.left_out, member->error.message);
    }
    return &job->breakdown;
}

int gs_job_check_coverage(const gs_job *job, gs_error *error)
{
    return gs_coverage_check(job->members.at, job->members.count, job->env.settings, error);
}

int gs_job_check_deadline(const gs_job *job, gs_error *error)
{
    int64_t wanted = job->env.settings->deadline;
    GS_EACH(member, job->merge.members) {
        int64_t own = (*member)->analysis.deadline;
        if ((*member)->is_report && own != wanted)
            return gs_fail(error, GS_BAD_CALL,
                           "%s is a finished report, made with %s deadline, so one of %s cannot be "
                           "applied to it. Give --deadline when the report is written.",
                           (*member)->source->path, own ? "another" : "no",
                           gs_time_text(wanted).text);
    }
    return 0;
}

const gs_model *gs_job_model(gs_job *job)
{
    gs_member *member = job->merge.quoted;
    if (!member->is_report && !job->kept.trace && load_model(job, member, &job->kept) < 0)
        gs_loaded_free(&job->kept);
    return job->kept.trace ? &job->kept.model : NULL;
}

int gs_job_visit(gs_job *job, gs_job_visitor *visit, void *context, gs_error *error)
{
    int result = 0;
    for (size_t i = 0; i < job->merge.members.count && result == 0; i++) {
        gs_member *member = job->merge.members.at[i];
        gs_loaded loaded = {0};
        if (member == job->merge.quoted && job->kept.trace) {
            result = visit(&job->kept.model, &member->analysis, context, error);
        } else if (!member->is_report) {
            result = load_model(job, member, &loaded);
            if (result == 0)
                result = visit(&loaded.model, &member->analysis, context, error);
            else
                *error = member->error;
        }
        gs_loaded_free(&loaded);
    }
    return result;
}

void gs_job_free(gs_job *job)
{
    if (!job)
        return;
    gs_merge_free(&job->merge);
    gs_breakdown_free(&job->breakdown);
    gs_loaded_free(&job->kept);
    GS_EACH(member, job->members)
        gs_member_clear(member);
    free(job->members.at);
    gs_sharing_free(&job->env.sharing);
    gs_resolver_free(job->env.resolver);
    gs_inputs_free(&job->inputs);
    free(job);
}

bool gs_job_is_trace(const char *path)
{
    gs_source source;
    gs_error error;
    if (access(path, F_OK) < 0)
        return false;
    gs_source_open(&source, path, &error);
    gs_source_free(&source);
    return source.kind != GS_SOURCE_NONE && source.kind != GS_SOURCE_JSON &&
           !gs_file_is_report(path);
}
