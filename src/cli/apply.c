#include "cli/command.h"

static int run(const gs_arguments *arguments, gs_error *error)
{
    return gs_fail(error, GS_BAD_CALL, "this build cannot apply fixes on '%s'.",
                   arguments->operands[1]);
}

const gs_command gs_apply_command = {
    .name = "apply",
    .operands = "PLAN -- COMMAND [ARGUMENT]...",
    .summary = "run a program with the fixes that 'try' saved",
    .examples = "  gapscope apply plan.yaml -- ./app\n",
    .min_operands = 2,
    .max_operands = GS_ANY_NUMBER,
    .launches = true,
    .run = run,
};
