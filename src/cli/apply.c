#include "cli/command.h"
#include "launch/child.h"
#include "trial/plan.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

static int export_plan(const char *path, char *const *command, gs_error *error)
{
    gs_plan plan;
    gs_orders *orders = gs_alloc(1, sizeof *orders);
    int result = gs_plan_read(&plan, path, command, error);
    if (result == 0)
        result = gs_plan_export(&plan, orders, error);
    gs_plan_free(&plan);
    free(orders);
    return result;
}

static int apply(const gs_arguments *arguments, gs_error *error)
{
    char *const *command = arguments->operands + 1;
    command += strcmp(*command, "--") == 0;
    if (!*command)
        return gs_fail(error, GS_BAD_CALL,
                       "apply needs a command after '--' (see 'gapscope apply --help').");
    int refusal = gs_child_check(*command, error);
    if (!refusal && export_plan(arguments->operands[0], command, error) < 0)
        return -1;
    if (!refusal)
        refusal = gs_child_become(command, error);
    gs_say("%s", error->message);
    return refusal;
}

const gs_command gs_apply_command = {
    .name = "apply",
    .operands = "PLAN -- COMMAND [ARGUMENT]...",
    .summary = "run a program with the fixes that 'try' saved",
    .description =
        "Runs COMMAND with the fixes in PLAN, which 'gapscope try --save' wrote, put in from\n"
        "outside. It records nothing, and ends as COMMAND did. A plan for another build is\n"
        "refused before COMMAND starts.\n",
    .examples = "  gapscope apply plan.yaml -- ./app\n"
                "  gapscope apply plan.yaml -- python train.py\n",
    .min_operands = 2,
    .max_operands = GS_ANY_NUMBER,
    .launches = true,
    .run = apply,
};
