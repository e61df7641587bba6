#include "calibrate/calibrate.h"

#include "cli/command.h"
#include "config/recording_fields.h"
#include "util/text.h"
#include "util/units.h"

#include <stdlib.h>

#define DEFAULT_ROUNDS 3

static const gs_option options[] = {
    {"rounds", 0, "N", "take the medians of N rounds (3)"},
    {"probe", 0, NULL, "measure this process only, print the figures and save nothing"},
    {0},
};

/* A delay or a ring meant for the user's program would leave the probe unrecorded. */
static int keep_only_cupti_option(gs_error *error)
{
    gs_recording recording;
    if (gs_recording_load(&recording, error) < 0)
        return -1;
    for (const gs_field *field = gs_recording_fields; field->key; field++)
        unsetenv(gs_field_variable(field).text);
    setenv("GAPSCOPE_CUPTI", recording.cupti, 1);
    setenv("GAPSCOPE_CONFIG", "/dev/null", 1);
    return 0;
}

static void print_costs(const gs_calibration *costs, const char *gpu)
{
    gs_text_put(stdout, gpu);
    putchar('\n');
    for (size_t i = 0; i < costs->count; i++)
        printf("  %-22s%9s %s\n", costs->at[i].name, gs_count_text(costs->at[i].value).text,
               gs_text_ends_with(costs->at[i].name, "_mbps") ? "MB/s" : "ns");
    char path[PATH_MAX];
    gs_calibration_path(path, gpu);
    fputs("Saved in ", stdout);
    gs_text_put(stdout, path);
    puts(".\nTraces recorded from now on with this GPU, driver and CPU carry these costs.");
}

static int calibrate(const gs_arguments *arguments, gs_error *error)
{
    if (gs_argument(arguments, "probe"))
        return gs_calibrate_print_probe(error);

    int64_t rounds = DEFAULT_ROUNDS;
    if (gs_argument_count(arguments, "rounds", &rounds, error) < 0)
        return -1;
    if (rounds < 1)
        return gs_fail(error, GS_BAD_CALL, "--rounds must be at least 1");

    gs_calibration costs;
    char gpu[GS_GPU_NAME_SIZE] = "";
    if (keep_only_cupti_option(error) < 0 || gs_calibrate_machine(&costs, gpu, rounds, error) < 0 ||
        gs_calibration_save(&costs, gpu, error) < 0)
        return -1;
    print_costs(&costs, gpu);
    return GS_OK;
}

const gs_command gs_calibrate_command = {
    .name = "calibrate",
    .operands = "",
    .summary = "measure this machine's launch, copy and tracing costs",
    .description =
        "Times CUDA calls on the first visible GPU, untraced and under the recorder, which takes\n"
        "about ten seconds. Later traces carry the result, and their predictions are sharper.\n"
        "Run it once for each kind of GPU, driver and CPU, while the GPU is otherwise idle.\n",
    .examples = "  gapscope calibrate\n"
                "  CUDA_VISIBLE_DEVICES=1 gapscope calibrate\n",
    .options = {options},
    .run = calibrate,
};
