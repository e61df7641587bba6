#include "cli/record.h"
#include "cli/report.h"
#include "util/text.h"

#include <unistd.h>

static const gs_option options[] = {
    {"report", 0, "FILE", "write the report to FILE, not to standard error"},
    {0},
};

/* What a script reads from standard error must be the report alone. */
static bool is_for_script(const gs_report_request *request)
{
    return request->format != GS_FORMAT_TEXT && !request->file;
}

static void report(const char *folder, const void *context)
{
    const gs_report_request *request = context;
    gs_error error;
    /* Unbuffered, a report mixes with other ranks' output. A terminal shows progress, though. */
    if (!isatty(STDERR_FILENO))
        setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    if (gs_report_make(request, &folder, 1, stderr, &error) < 0)
        gs_say("%s", error.message);
    else if (is_for_script(request))
        return;
    gs_record_name_next_step(folder, NULL);
}

static int run(const gs_arguments *arguments, gs_error *error)
{
    gs_report_request request;
    int status = gs_report_prepare(&request, arguments, gs_argument(arguments, "report"), error);
    if (status == 0)
        status = gs_record(arguments, report, &request, is_for_script(&request), error);
    gs_config_free(&request.config);
    return status;
}

const gs_command gs_run_command = {
    .name = "run",
    .operands = "-- COMMAND [ARGUMENT]...",
    .summary = "record a program, then report on it",
    .description =
        "Runs COMMAND with the recorder preloaded, prints the report on standard error, and\n"
        "ends as COMMAND did. The trace is kept.\n",
    .examples = "  gapscope run -- ./app\n"
                "  gapscope run --deadline 5ms -- ./app\n"
                "  gapscope run --report report.html -- python train.py\n",
    .options = {gs_record_options, options, gs_report_options, gs_selection_options},
    .min_operands = 1,
    .max_operands = GS_ANY_NUMBER,
    .launches = true,
    .run = run,
};
