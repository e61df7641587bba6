#include "cli/command.h"

#include "util/quantity.h"
#include "util/spelling.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long's code for an option with no letter is its index plus this. */
#define FIRST_LONG_CODE (UCHAR_MAX + 1)

typedef GS_LIST(gs_option) option_list;

static const gs_option help_option = {"help", 'h', NULL, "show this help"};

static void add_option(option_list *list, gs_option option)
{
    GS_EACH(known, *list) {
        if (strcmp(known->name, option.name) == 0)
            return;
        if (known->letter == option.letter)
            option.letter = 0;
    }
    GS_PUSH(*list, option);
}

static option_list list_options(const gs_command *command)
{
    option_list list = {0};
    for (size_t i = 0; i < GS_OPTION_TABLES; i++)
        for (const gs_option *option = command->options[i]; option && option->name; option++)
            add_option(&list, *option);
    add_option(&list, help_option);
    return list;
}

static int option_code(option_list *list, const gs_option *option)
{
    return option->letter ? option->letter : FIRST_LONG_CODE + (int)(option - list->at);
}

static const gs_option *find_option(option_list *list, int code)
{
    GS_EACH(option, *list)
        if (option_code(list, option) == code)
            return option;
    return NULL;
}

static int refuse_option(const gs_command *command, option_list *list, const char *word,
                         gs_error *error)
{
    const gs_option *known = find_option(list, optopt);
    if (known && known->value)
        return gs_fail(error, GS_BAD_CALL, "--%s needs a value: --%s %s", known->name, known->name,
                       known->value);
    if (known)
        return gs_fail(error, GS_BAD_CALL, "--%s takes no value.", known->name);
    if (optopt)
        return gs_fail(error, GS_BAD_CALL, "%s has no option -%c. See 'gapscope %s --help'.",
                       command->name, optopt, command->name);
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    gs_spelling spelling = {.typed = typed};
    GS_EACH(option, *list)
        gs_spelling_offer(&spelling, option->name);
    if (spelling.nearest)
        return gs_fail(error, GS_BAD_CALL, "%s has no option --%s. Did you mean --%s?",
                       command->name, typed, spelling.nearest);
    return gs_fail(error, GS_BAD_CALL, "%s has no option --%s. See 'gapscope %s --help'.",
                   command->name, typed, command->name);
}

/* Fills getopt_long's two tables, which have room and are zeroed. */
static void describe_options(option_list *list, char *letters, struct option *names)
{
    GS_EACH(option, *list) {
        *names++ = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, option_code(list, option)};
        if (option->letter)
            *letters++ = option->letter;
        if (option->letter && option->value)
            *letters++ = ':';
    }
}

static int read_options(gs_arguments *arguments, const gs_command *command, int argc, char **argv,
                        gs_error *error)
{
    option_list list = list_options(command);
    char *letters = gs_alloc(list.count + 1, 2);
    struct option *names = gs_alloc(list.count + 1, sizeof *names);
    describe_options(&list, stpcpy(letters, command->launches ? "+" : ""), names);
    int result = 0, code;
    optind = opterr = 0;
    while (result == 0 && (code = getopt_long(argc, argv, letters, names, NULL)) != -1) {
        const gs_option *option = find_option(&list, code);
        if (option)
            GS_PUSH(arguments->options,
                    (gs_given_option){option->name, option->value ? optarg : ""});
        else
            result = refuse_option(command, &list, argv[optind - 1], error);
    }
    free(names);
    free(letters);
    free(list.at);
    return result;
}

int gs_arguments_parse(gs_arguments *arguments, const gs_command *command, int argc, char **argv,
                       gs_error *error)
{
    *arguments = (gs_arguments){0};
    if (read_options(arguments, command, argc, argv, error) < 0)
        return -1;
    arguments->operands = argv + optind;
    arguments->operand_count = argc - optind;
    arguments->help = gs_argument(arguments, help_option.name) != NULL;
    if (arguments->help)
        return 0;
    if (arguments->operand_count < command->min_operands)
        return gs_fail(error, GS_BAD_CALL, "%s needs %s (see 'gapscope %s --help').", command->name,
                       command->operands, command->name);
    if (command->max_operands != GS_ANY_NUMBER && arguments->operand_count > command->max_operands)
        return gs_fail(error, GS_BAD_CALL, "%s does not expect '%s'. See 'gapscope %s --help'.",
                       command->name, arguments->operands[command->max_operands], command->name);
    return 0;
}

const char *gs_argument(const gs_arguments *arguments, const char *name)
{
    for (size_t i = arguments->options.count; i-- > 0;)
        if (strcmp(arguments->options.at[i].name, name) == 0)
            return arguments->options.at[i].value;
    return NULL;
}

static int parse_argument(const gs_arguments *arguments, const char *name,
                          int (*parse)(const char *, const char *, int64_t *, gs_error *),
                          int64_t *result, gs_error *error)
{
    char what[64];
    snprintf(what, sizeof what, "--%s", name);
    const char *value = gs_argument(arguments, name);
    return value ? parse(what, value, result, error) : 0;
}

int gs_argument_time(const gs_arguments *arguments, const char *name, int64_t *ns, gs_error *error)
{
    return parse_argument(arguments, name, gs_time_parse, ns, error);
}

int gs_argument_count(const gs_arguments *arguments, const char *name, int64_t *count,
                      gs_error *error)
{
    return parse_argument(arguments, name, gs_count_parse, count, error);
}

void gs_command_print_help(const gs_command *command)
{
    printf("Usage: gapscope %s [OPTION]...%s%s\n\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "");
    if (command->description)
        printf("%s\n", command->description);
    puts("Options:");
    option_list list = list_options(command);
    GS_EACH(option, list) {
        char letter[] = {'-', option->letter, ',', 0}, form[64];
        snprintf(form, sizeof form, "--%s %s", option->name, option->value ? option->value : "");
        printf("  %3s %-22s %s\n", option->letter ? letter : "", form, option->help);
    }
    free(list.at);
    printf("\nExamples:\n%s", command->examples);
}
