#include "cli/selection.h"

const gs_option gs_selection_options[] = {
    {"range", 0, "NAME", "look only at the time of this NVTX range or annotation"},
    {"from", 0, "TIME", "look only from this time after the trace's start, as in 1.5s"},
    {"to", 0, "TIME", "look only up to this time after the trace's start"},
    {"loop", 0, "SPEC", "the main loop: nvtx:NAME, kernel:NAME or site:FILE:LINE"},
    {"deadline", 0, "TIME", "an iteration that takes longer is a miss, as in 5ms"},
    {"config", 0, "FILE", "read settings from FILE instead of ./gapscope.yaml"},
    {0},
};

int gs_selection_load(gs_config *config, const gs_arguments *arguments, gs_error *error)
{
    gs_settings *settings = &config->settings;
    if (gs_config_load(config, gs_argument(arguments, "config"), error) != 0 ||
        gs_argument_time(arguments, "from", &settings->from, error) != 0 ||
        gs_argument_time(arguments, "to", &settings->to, error) != 0 ||
        gs_argument_time(arguments, "deadline", &settings->deadline, error) != 0)
        return -1;
    if (gs_argument(arguments, "range"))
        settings->range = gs_argument(arguments, "range");
    if (gs_argument(arguments, "loop"))
        settings->loop = gs_argument(arguments, "loop");
    if (settings->to >= 0 && settings->to <= (settings->from < 0 ? 0 : settings->from))
        return gs_fail(error, GS_BAD_CALL,
                       "--to must be later than --from. Both count from the trace's start.");
    config->deadline_is_option = gs_argument(arguments, "deadline") != NULL;
    if (config->deadline_is_option && settings->deadline == 0)
        return gs_fail(error, GS_BAD_CALL, "--deadline must be more than 0, as in 5ms.");
    return 0;
}

const gs_analysis *gs_selection_analyze(const gs_config *config, gs_job *job, gs_error *error)
{
    const gs_analysis *analysis = job ? gs_job_analyze(job, error) : NULL;
    if (analysis && config->deadline_is_option && gs_job_check_deadline(job, error) < 0)
        return NULL;
    return analysis;
}
