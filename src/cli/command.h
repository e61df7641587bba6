/* A command is one file that defines a gs_command, and one line in the table in main.c. */
#ifndef GS_CLI_COMMAND_H
#define GS_CLI_COMMAND_H

#include "util/error.h"
#include "util/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* A table of these ends with {0}. */
typedef struct {
    const char *name;  /* without its dashes */
    char letter;       /* or 0 */
    const char *value; /* what --help calls its value; NULL for a switch */
    const char *help;  /* at most 70 columns */
} gs_option;

typedef struct {
    const char *name, *value;
} gs_given_option;

typedef struct {
    GS_LIST(gs_given_option) options;
    char **operands; /* ends with NULL */
    int operand_count;
    bool help;
} gs_arguments;

#define GS_OPTION_TABLES 4
#define GS_ANY_NUMBER (-1)

typedef struct {
    const char *name;
    const char *operands;    /* as the usage line shows them: "TRACE..." */
    const char *summary;     /* a phrase for the list of commands */
    const char *description; /* whole lines for --help, or NULL */
    const char *examples;    /* whole lines, each indented by two spaces */
    /* Commands can share tables. Where a name or letter repeats, the first has it. */
    const gs_option *options[GS_OPTION_TABLES];
    int min_operands, max_operands;
    /* Options end at the first operand, and a failure exits with GS_EXIT_LAUNCH_FAILED. */
    bool launches;
    /* Returns the exit status, or -1 to have `error` printed and its status used. */
    int (*run)(const gs_arguments *arguments, gs_error *error);
} gs_command;

/* `argv[0]` is the command's name. Release the result with free(arguments->options.at). */
int gs_arguments_parse(gs_arguments *arguments, const gs_command *command, int argc, char **argv,
                       gs_error *error);
/* The option's last value: "" for a switch, and NULL if it was not given. */
const char *gs_argument(const gs_arguments *arguments, const char *name);
/* These leave the result as it is if the option was not given. */
int gs_argument_time(const gs_arguments *arguments, const char *name, int64_t *ns, gs_error *error);
int gs_argument_count(const gs_arguments *arguments, const char *name, int64_t *count,
                      gs_error *error);

void gs_command_print_help(const gs_command *command);

extern const gs_command gs_run_command, gs_record_command, gs_report_command, gs_top_command,
    gs_try_command, gs_apply_command, gs_diff_command, gs_check_command, gs_import_command,
    gs_ctl_command, gs_calibrate_command, gs_doctor_command;

#endif
