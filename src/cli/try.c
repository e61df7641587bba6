#include "cli/output.h"
#include "cli/record.h"
#include "cli/report.h"
#include "report/page/html.h"
#include "trial/choose.h"
#include "trial/guard.h"
#include "trial/judge.h"
#include "trial/places.h"
#include "trial/rounds.h"
#include "trial/show.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_ROUNDS = 5,
    MOST_ROUNDS = 1000
};

static const gs_option options[] = {
    {"trace", 0, "DIR", "take the fixes from this recording of COMMAND, and make none"},
    {"only", 0, "NAME,...", "try only these: graph, reuse, no-wait, settings, pin"},
    {"runs", 0, "N", "time each fix and the unchanged program N times (default: 5)"},
    {"timeout", 0, "TIME", "stop a run after this long (default: far past an unchanged run)"},
    {"save", 0, "PLAN", "write the fixes that gained and are safe, for 'gapscope apply'"},
    {"save-unproven", 0, "PLAN", "the same, with those that rest on an assumption, as pin does"},
    {"format", 0, "FORMAT", "text, json or html; by default, from the file's ending"},
    {"report", 0, "FILE", "write the results to FILE instead of standard output"},
    {"no-source", 0, NULL, "leave source text out of the page"},
    {0},
};

/* These mean nothing beside --trace. */
static const gs_option recording_options[] = {
    {"output", 'o', "DIR", "keep the recording in this folder"},
    {"force", 0, NULL, "replace the traces that it already holds"},
    {"duration", 0, "TIME", "stop the recording, but not its run, after this long"},
    {"cupti", 0, "FILE", "the libcupti to record with"},
    {0},
};

typedef struct {
    const gs_arguments *arguments;
    gs_report_request report;
    gs_show_request show;
    const char *trace;
    unsigned only;
    int64_t timeout;

    gs_folder folder; /* of the recording, if it has a name */
    gs_job *job;
    const gs_analysis *analysis; /* NULL where the program did not use CUDA */
    gs_trials trials;
} attempt;

static int check_outputs(const attempt *a, gs_error *error)
{
    const char *files[] = {a->report.file ? a->report.file : "-", a->show.plan,
                           a->show.unproven_plan};
    for (size_t i = 1; i < GS_COUNT(files); i++) {
        if (gs_output_check(files[i], a->arguments, &a->report.config, error) < 0)
            return -1;
        for (size_t other = 0; files[i] && other < i; other++)
            if (files[other] && strcmp(files[i], files[other]) == 0)
                return gs_fail(error, GS_BAD_CALL,
                               "two outputs would go to %s. Give --report, --save and "
                               "--save-unproven a file each.",
                               strcmp(files[i], "-") == 0 ? "standard output" : files[i]);
    }
    return 0;
}

static int read_options(attempt *a, gs_error *error)
{
    const gs_arguments *arguments = a->arguments;
    const char *only = gs_argument(arguments, "only"), *file = gs_argument(arguments, "report");
    a->trace = gs_argument(arguments, "trace");
    a->show = (gs_show_request){arguments->operands, gs_argument(arguments, "save"),
                                gs_argument(arguments, "save-unproven")};
    a->trials.rounds = DEFAULT_ROUNDS;
    gs_format format;
    if (gs_format_choose(&format, arguments, file, GS_FORMAT_HTML, error) < 0 ||
        gs_report_prepare(&a->report, arguments, file, error) < 0 || check_outputs(a, error) < 0 ||
        (only && gs_trials_parse_only(only, &a->only, error) < 0) ||
        gs_argument_count(arguments, "runs", &a->trials.rounds, error) < 0 ||
        gs_argument_time(arguments, "timeout", &a->timeout, error) < 0)
        return -1;
    a->report.format = format;
    if (a->trials.rounds < 1 || a->trials.rounds > MOST_ROUNDS)
        return gs_fail(error, GS_BAD_CALL, "--runs must be from 1 to %d.", MOST_ROUNDS);
    if (gs_argument(arguments, "timeout") && a->timeout == 0)
        return gs_fail(error, GS_BAD_CALL, "--timeout must be more than 0, as in 30s.");
    for (const gs_option *option = recording_options; a->trace && option->name; option++)
        if (gs_argument(arguments, option->name))
            return gs_fail(error, GS_BAD_CALL,
                           "--%s is for a recording, and with --trace none is made. Leave one of "
                           "them out.",
                           option->name);
    return 0;
}

static int export_recorder(const void *context, gs_error *error)
{
    const attempt *a = context;
    return gs_record_export(a->arguments, a->folder.path, error);
}

/* Returns what to exit with, or -1 with an error, or 0 to go on. So do those below. */
static int record(attempt *a, gs_runner *runner, gs_error *error)
{
    const char *kept = gs_argument(a->arguments, "output");
    const char *name = kept ? kept : gs_arena_print(&a->trials.arena, "%s/trace", runner->folder);
    if (gs_runner_rehearse(export_recorder, a, error) < 0 ||
        gs_folder_open(&a->folder, name, gs_argument(a->arguments, "force"), error) < 0)
        return -1;
    gs_say("%s will run once to be recorded, then %" PRId64 " times unchanged and %" PRId64
           " times for each fix. Its output is not shown.",
           runner->command[0], a->trials.rounds + 2, a->trials.rounds + 1);
    gs_run run;
    int status = gs_runner_run(runner, &(gs_run_request){"recording", true, export_recorder, a},
                               &run, error);
    if (status) {
        gs_say("%s", error->message);
        return status;
    }
    gs_record_complete(&a->folder, &run.end);
    if (kept && gs_folder_holds(&a->folder, gs_any_trace))
        gs_record_name_next_step(kept, NULL);
    return gs_run_failed(&run) ? gs_runner_give_up(runner, &run, "while it was recorded") : 0;
}

static int check_trace(const attempt *a, gs_error *error)
{
    const gs_model *model = gs_job_model(a->job);
    const char *producer = a->analysis->producer;
    if (!model || (producer && strcmp(producer, "gapscope") != 0))
        return gs_fail(error, GS_BAD_TRACE,
                       "%s is %s, and has no addresses at which to put a fix in. Record the "
                       "program with gapscope, or leave --trace out.",
                       a->trace, model ? "another profiler's trace" : "a finished report");
    if (gs_places_check(model, a->trace, a->show.command, error) < 0)
        return -1;
    /* A script may well start it, so this is no error. */
    const char *program = gs_trace_meta(model->trace, "program");
    bool named = !program;
    for (char *const *word = a->show.command; *word && !named; word++)
        named = strstr(*word, basename(program));
    if (!named)
        gs_say("%s is of %s, which the command does not name. Its fixes act only on that program.",
               a->trace, program);
    return 0;
}

static int analyze(attempt *a, const gs_runner *runner, gs_error *error)
{
    const char *path = a->trace ? a->trace : a->folder.name;
    if (!a->trace && !gs_folder_holds(&a->folder, gs_any_trace)) {
        gs_record_say_nothing(runner->command[0]);
        gs_runner_show_errors(runner);
        return 0;
    }
    a->job = gs_job_open(&path, 1, &a->report.config.settings, error);
    a->analysis = gs_selection_analyze(&a->report.config, a->job, error);
    a->show.analysed = a->analysis != NULL;
    if (!a->analysis && !a->trace && error->status == GS_BAD_TRACE) {
        gs_say("%s", error->message);
        gs_runner_show_errors(runner);
        return 0;
    }
    if (!a->analysis || (a->trace && check_trace(a, error) < 0))
        return -1;
    if (!gs_job_model(a->job))
        return gs_fail(error, GS_BAD_TRACE, "%s can no longer be read. Record it again.", path);
    return gs_trials_choose(&a->trials, a->job, a->analysis, a->only, a->show.command, error);
}

static int save(attempt *a, const char *path, bool proven_only, gs_error *error)
{
    gs_trials *trials = &a->trials;
    const gs_trial *best = gs_judge_best(trials, proven_only);
    gs_output output;
    if (!path)
        return 0;
    if (gs_output_open(&output, path, NULL, error) < 0)
        return -1;
    gs_plan plan =
        best ? gs_trials_plan(trials, best->parts, best->outcome.expected) : (gs_plan){0};
    int result = gs_plan_write(&plan, a->show.command, output.stream, error);
    result |= gs_output_close(&output, result == 0, error);
    gs_plan_free(&plan);
    for (size_t i = 0; best && result == 0 && i < trials->count; i++)
        trials->at[i].saved |= trials->at[i].holds && !(trials->at[i].parts & ~best->parts);
    return result;
}

/* On the page a measurement stands beside its finding alone, so it says what else was in the run.
 */
static void write_page(attempt *a, FILE *stream)
{
    gs_trials *trials = &a->trials;
    for (gs_trial *trial = trials->at; trial < trials->at + trials->count; trial++) {
        if (!trial->finding)
            continue;
        if (trial->parts != gs_trial_bit(trials, trial))
            gs_trial_remark(trials, trial,
                            "tried together with the earlier fixes that it rests on");
        trial->finding->trial = trial->outcome;
    }
    GS_EACH(untried, trials->untried)
        untried->finding->trial.why = untried->why;
    gs_html_report(stream, a->analysis, gs_job_model(a->job), a->report.source);
}

static int show(attempt *a, gs_error *error)
{
    gs_output output;
    if (a->report.format == GS_FORMAT_HTML && !a->analysis)
        return 0;
    if (gs_output_open(&output, a->report.file, stdout, error) < 0)
        return -1;
    if (a->report.format == GS_FORMAT_HTML)
        write_page(a, output.stream);
    else if (a->report.format == GS_FORMAT_JSON)
        gs_show_json(output.stream, &a->trials);
    else
        gs_show_text(output.stream, &a->trials, &a->show);
    return gs_output_close(&output, true, error);
}

/* The measurements took long, so they are shown even where a plan cannot be written. */
static int conclude(attempt *a, gs_error *error)
{
    int result = save(a, a->show.plan, true, error);
    if (result < 0)
        a->show.plan = NULL;
    if (save(a, a->show.unproven_plan, false, error) < 0) {
        a->show.unproven_plan = NULL;
        result = -1;
    }
    return show(a, error) | result;
}

static int try_fixes(const char *folder, void *context)
{
    attempt *a = context;
    gs_runner runner;
    gs_error error;
    int status = gs_runner_open(&runner, a->show.command, folder, a->timeout, &error);
    if (!status)
        status = gs_rounds_rehearse(&runner, &error);
    if (!status && !a->trace)
        status = record(a, &runner, &error);
    if (!status)
        status = analyze(a, &runner, &error);
    if (!status && a->trials.count)
        status = gs_rounds_run(&a->trials, &runner);
    else if (!status)
        gs_say("there is no fix to try, so the program is not run%s.", a->trace ? "" : " again");
    a->trials.runs = runner.runs;
    if (!status)
        status = conclude(a, &error);
    if (status < 0)
        gs_say("%s", error.message);
    gs_trials_free(&a->trials);
    gs_job_free(a->job);
    if (a->folder.name)
        gs_folder_close(&a->folder);
    gs_runner_close(&runner);
    return status < 0 ? GS_EXIT_LAUNCH_FAILED : status;
}

static int run(const gs_arguments *arguments, gs_error *error)
{
    attempt a = {.arguments = arguments};
    int status = read_options(&a, error);
    if (!status && (status = gs_child_check(arguments->operands[0], error)))
        gs_say("%s", error->message);
    if (!status)
        status = gs_guard(try_fixes, &a, error);
    gs_config_free(&a.report.config);
    return status;
}

const gs_command gs_try_command = {
    .name = "try",
    .operands = "-- COMMAND [ARGUMENT]...",
    .summary = "measure the suggested fixes on the unmodified program",
    .description =
        "Records COMMAND, then runs it with each suggested fix put in from outside, in turn with\n"
        "unchanged runs, and says what each fix gained and whether the results stayed the same.\n"
        "COMMAND runs many times, with the same standard input and its output hidden, so it must\n"
        "be safe to repeat. If it fails unchanged, try ends as it did (124 after a time-out).\n",
    .examples = "  gapscope try -- ./app\n"
                "  gapscope try --save plan.yaml -- python infer.py\n"
                "  gapscope try --trace gapscope-trace --only graph,no-wait --runs 9 -- ./app\n"
                "  gapscope try --report report.html -- ./app < input.txt\n",
    .options = {options, recording_options, gs_selection_options},
    .min_operands = 1,
    .max_operands = GS_ANY_NUMBER,
    .launches = true,
    .run = run,
};
