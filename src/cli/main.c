#include "cli/command.h"
#include "launch/child.h"
#include "util/spelling.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* In the order in which --help lists them. */
static const gs_command *const commands[] = {
    &gs_run_command,
    &gs_record_command,
    &gs_report_command,
    &gs_top_command,
    &gs_try_command,
    &gs_apply_command,
    &gs_diff_command,
    &gs_check_command,
    &gs_import_command,
    &gs_ctl_command,
    &gs_calibrate_command,
    &gs_doctor_command,
    NULL,
};

static void print_overview(FILE *stream)
{
    fputs("Usage: gapscope COMMAND [OPTION]... [ARGUMENT]...\n\n"
          "Says why a CUDA program's GPU waited, at which line, what to change, and how much\n"
          "faster it will be.\n\nCommands:\n",
          stream);
    for (const gs_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-11s%s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n"
          "  gapscope run -- ./app\n"
          "  gapscope report --format html -o report.html gapscope-trace\n\n"
          "'gapscope COMMAND --help' describes a command; 'gapscope --version' names the "
          "release.\n",
          stream);
}

static int run_command(const gs_command *command, int argc, char **argv)
{
    gs_arguments arguments;
    gs_error error = {0};
    int status = gs_arguments_parse(&arguments, command, argc, argv, &error);
    if (status == 0 && arguments.help)
        gs_command_print_help(command);
    else if (status == 0)
        status = command->run(&arguments, &error);
    free(arguments.options.at);
    if (status >= 0)
        return status;
    gs_say("%s", error.message);
    return command->launches ? GS_EXIT_LAUNCH_FAILED : (int)error.status;
}

static int find_and_run(const char *name, int argc, char **argv)
{
    gs_spelling spelling = {.typed = name};
    for (const gs_command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return run_command(*command, argc, argv);
        gs_spelling_offer(&spelling, (*command)->name);
    }
    gs_say("'%s' is not a command. %s", name, gs_spelling_hint(&spelling));
    return GS_BAD_CALL;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return GS_BAD_CALL;
    }
    bool help = !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    if (help && argc > 2)
        return find_and_run(argv[2], 2, (char *[]){argv[2], "--help", NULL});
    if (help)
        print_overview(stdout);
    else if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V"))
        puts(PACKAGE_STRING);
    else
        return find_and_run(argv[1], argc - 1, argv + 1);
    return GS_OK;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (status == GS_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        gs_say("cannot write to standard output: %s.", strerror(errno));
        return GS_BAD_CALL;
    }
    return status;
}
