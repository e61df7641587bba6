/* tried_page TRACE RESULT EFFECT LOW EXPECTED HIGH WHY prints the page that `try` would, had its
 * first finding fared so. RESULT and EFFECT are the enumerations' numbers. */
#include "config/config.h"
#include "job/job.h"
#include "report/page/html.h"
#include "util/text.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    gs_config config;
    gs_error error = {.message = "expected seven arguments."};
    if (argc != 8 || gs_config_load(&config, NULL, &error) < 0) {
        gs_say("%s", error.message);
        return 1;
    }
    config.settings.pictures = true;
    gs_job *job = gs_job_open(&(const char *){argv[1]}, 1, &config.settings, &error);
    const gs_analysis *analysis = job ? gs_job_analyze(job, &error) : NULL;
    bool found = analysis && analysis->findings.count;
    if (found) {
        analysis->findings.at->trial =
            (gs_trial_outcome){(gs_trial_result)strtol(argv[2], NULL, 10),
                               (gs_trial_effect)strtol(argv[3], NULL, 10),
                               strtod(argv[4], NULL),
                               strtod(argv[5], NULL),
                               strtod(argv[6], NULL),
                               .runs = 5,
                               .why = *argv[7] ? argv[7] : NULL};
        gs_html_report(stdout, analysis, gs_job_model(job), true);
    }
    gs_job_free(job);
    gs_config_free(&config);
    return !found;
}
