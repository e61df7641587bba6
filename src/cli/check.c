#include "check/gates.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "job/job.h"
#include "util/quantity.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const gs_option options[] = {
    {"init", 0, NULL, "write budgets that TRACE meets into the configuration"},
    {"junit", 0, "FILE", "also write the results as JUnit XML"},
    {"baseline", 0, "TRACE", "a good run, which this one must not be slower than"},
    {"noise", 0, "SHARE", "how much slower still counts as the same (default: 5%)"},
    {0},
};

static int write_junit(const gs_gates *gates, const char *path, gs_error *error)
{
    gs_output output;
    if (gs_output_open(&output, path, NULL, error) < 0)
        return -1;
    gs_gates_write_junit(gates, output.stream);
    return gs_output_close(&output, true, error);
}

/* Accepts NULL for a job that could not be opened. */
static const gs_analysis *analyze_whole(const gs_config *config, gs_job *job, gs_error *error)
{
    const gs_analysis *analysis = gs_selection_analyze(config, job, error);
    /* A JSON report's misses must be those of the deadline that the budget is for. */
    bool counts_misses = config->budgets.deadline_misses >= 0 && config->settings.deadline > 0;
    if (analysis && counts_misses && analysis->deadline > 0 &&
        gs_job_check_deadline(job, error) < 0)
        return NULL;
    return analysis && gs_job_check_coverage(job, error) == 0 ? analysis : NULL;
}

/* Both stay NULL where the baseline is no trace. The caller frees the job. */
static int read_baseline(gs_config *config, const gs_arguments *arguments, gs_job **job,
                         const gs_analysis **good, gs_error *error)
{
    gs_baseline *baseline = &config->budgets.baseline;
    const char *noise = gs_argument(arguments, "noise"), *path = gs_argument(arguments, "baseline");
    if (noise && gs_share_parse("--noise", noise, &baseline->noise, error) < 0)
        return -1;
    if (!path && *baseline->trace)
        path = baseline->trace;
    if (!path)
        return 0;
    *job = gs_job_open(&path, 1, &config->settings, error);
    *good = *job ? gs_job_analyze(*job, error) : NULL;
    return *good ? gs_job_check_coverage(*job, error) : -1;
}

static int judge(gs_gates *gates, gs_config *config, const gs_analysis *analysis,
                 const gs_arguments *arguments, gs_error *error)
{
    if (config->budgets.deadline_misses >= 0 && !config->settings.deadline && !analysis->deadline)
        return gs_fail(error, GS_BAD_CALL,
                       "%s: deadline_misses needs a deadline. Put one under 'report:', such as "
                       "'deadline: 5ms', or give --deadline.",
                       config->path);
    gs_job *baseline = NULL;
    const gs_analysis *good = NULL;
    if (read_baseline(config, arguments, &baseline, &good, error) < 0) {
        gs_job_free(baseline);
        return -1;
    }
    if (analysis->counts.lost > 0)
        gs_say(
            "the trace has lost records, so counts may be too low. 'gapscope report' says more.");
    gs_gates_judge(gates, &config->budgets, good, analysis);
    gs_job_free(baseline);
    if (gates->list.count > 0)
        return 0;
    if (config->has_budgets)
        return gs_fail(error, GS_BAD_CALL,
                       "%s sets no limit under 'budgets:'. Add one, such as 'syncs: 0', or empty "
                       "that section and run 'gapscope check --init TRACE'.",
                       config->path);
    return gs_fail(error, GS_BAD_CALL,
                   "there are no budgets to check. 'gapscope check --init TRACE' writes them "
                   "from a good run, and --config FILE reads them from elsewhere.");
}

static int conclude(const gs_gates *gates, const char *junit, gs_error *error)
{
    gs_gates_write_text(gates, junit && strcmp(junit, "-") == 0 ? stderr : stdout);
    if (junit && write_junit(gates, junit, error) < 0)
        return -1;
    if (gs_gates_count(gates, GS_GATE_BROKEN) > 0)
        return GS_BUDGET_BROKEN;
    return gs_gates_count(gates, GS_GATE_UNMEASURED) > 0 ? GS_BAD_TRACE : GS_OK;
}

/* CI would otherwise show the results that an earlier run left in the file. */
static int give_up(const char *junit, const gs_error *error)
{
    gs_gates gates;
    gs_error unwritten;
    gs_gates_from_error(&gates, error);
    if (junit && write_junit(&gates, junit, &unwritten) < 0)
        gs_say("%s", unwritten.message);
    gs_gates_free(&gates);
    return -1;
}

static gs_job *open_traces(const gs_arguments *arguments, const gs_config *config, gs_error *error)
{
    return gs_job_open((const char *const *)arguments->operands, (size_t)arguments->operand_count,
                       &config->settings, error);
}

static int test_budgets(gs_config *config, const gs_arguments *arguments, gs_error *error)
{
    const char *junit = gs_argument(arguments, "junit");
    int loaded = gs_selection_load(config, arguments, error);
    if (gs_output_check(junit, arguments, config, error) < 0)
        return -1;
    gs_job *job = loaded == 0 ? open_traces(arguments, config, error) : NULL;
    const gs_analysis *analysis = analyze_whole(config, job, error);
    gs_gates gates = {0};
    int status = analysis && judge(&gates, config, analysis, arguments, error) == 0
                     ? conclude(&gates, junit, error)
                     : give_up(junit, error);
    gs_gates_free(&gates);
    gs_job_free(job);
    return status;
}

static int save(const char *path, const char *bytes, size_t size, gs_error *error)
{
    gs_output output;
    if (gs_output_open(&output, path, NULL, error) < 0)
        return -1;
    fwrite(bytes, 1, size, output.stream);
    return gs_output_close(&output, true, error);
}

static int write_budgets(const gs_config *config, const char *path, const gs_analysis *analysis,
                         gs_error *error)
{
    if (config->has_budgets)
        return gs_fail(error, GS_BAD_CALL,
                       "%s already has budgets. Remove its 'budgets:' section, or name a new file "
                       "with --config.",
                       path);
    gs_settings settings = config->settings;
    if (settings.deadline == 0)
        settings.deadline = analysis->deadline; /* that of a JSON report */
    gs_draft draft;
    int selected = gs_draft_open(&draft, path, error) == 0
                       ? gs_budgets_add_selection(&draft, &settings, error)
                       : -1;
    int result = selected >= 0 && gs_budgets_add_initial(&draft, &settings, analysis, error) == 0
                     ? save(path, draft.bytes, draft.size, error)
                     : -1;
    gs_draft_free(&draft);
    if (result == 0)
        gs_say("wrote budgets to %s%s. Read them over, then run 'gapscope check TRACE' in CI.",
               path,
               selected ? ", and the selection under 'report:', where every command reads it" : "");
    return result;
}

/* For --init, whose file need not exist yet. */
static int load_without_file(gs_config *config, const gs_arguments *arguments, gs_error *error)
{
    gs_arguments changed = {0};
    for (size_t i = 0; i < arguments->options.count; i++)
        GS_PUSH(changed.options, arguments->options.at[i]);
    GS_PUSH(changed.options, (gs_given_option){"config", "/dev/null"});
    int result = gs_selection_load(config, &changed, error);
    free(changed.options.at);
    return result;
}

static int init_budgets(gs_config *config, const gs_arguments *arguments, gs_error *error)
{
    static const char *const need_a_test[] = {"junit", "baseline", "noise"};
    for (size_t i = 0; i < GS_COUNT(need_a_test); i++)
        if (gs_argument(arguments, need_a_test[i]))
            return gs_fail(error, GS_BAD_CALL,
                           "--init tests nothing, so --%s would have no effect. Give it to a later "
                           "'gapscope check'.",
                           need_a_test[i]);
    const char *path = gs_document_path(gs_argument(arguments, "config"));
    int loaded = access(path, F_OK) == 0 ? gs_selection_load(config, arguments, error)
                                         : load_without_file(config, arguments, error);
    gs_job *job = loaded == 0 ? open_traces(arguments, config, error) : NULL;
    const gs_analysis *analysis = analyze_whole(config, job, error);
    int status = analysis ? write_budgets(config, path, analysis, error) : -1;
    gs_job_free(job);
    return status;
}

static int check(const gs_arguments *arguments, gs_error *error)
{
    gs_config config = {0};
    int status = gs_argument(arguments, "init") ? init_budgets(&config, arguments, error)
                                                : test_budgets(&config, arguments, error);
    gs_config_free(&config);
    return status;
}

const gs_command gs_check_command = {
    .name = "check",
    .operands = "TRACE...",
    .summary = "test a trace against the budgets in " GS_CONFIG_NAME ", for CI",
    .description = "Exits 0 if every budget is met, 1 if one is broken, 2 for a wrong call or\n"
                   "configuration, and 3 if the trace is unusable or lacks what a budget needs.\n",
    .examples = "  gapscope check --init after\n"
                "  gapscope check --junit results.xml after\n"
                "  gapscope check --baseline before --noise 10% after\n",
    .options = {options, gs_selection_options},
    .min_operands = 1,
    .max_operands = GS_ANY_NUMBER,
    .run = check,
};
