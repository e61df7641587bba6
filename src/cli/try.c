#include "cli/command.h"

static int run(const gs_arguments *arguments, gs_error *error)
{
    return gs_fail(error, GS_BAD_CALL, "this build cannot try fixes on '%s'.",
                   arguments->operands[0]);
}

const gs_command gs_try_command = {
    .name = "try",
    .operands = "-- COMMAND [ARGUMENT]...",
    .summary = "measure the suggested fixes on the unmodified program",
    .examples = "  gapscope try -- ./app\n",
    .min_operands = 1,
    .max_operands = GS_ANY_NUMBER,
    .launches = true,
    .run = run,
};
