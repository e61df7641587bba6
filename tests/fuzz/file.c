/* Any bytes, as a TRACE argument, give a report or a message. Formats are recognised by content,
 * so the seeds decide which reader is fuzzed. */
#include "job/job.h"
#include "tests/fuzz/outputs.h"

#include <unistd.h>

static char path[] = "fuzz-input-XXXXXX";

static void remove_input(void)
{
    unlink(path);
}

static void write_input(const uint8_t *data, size_t size)
{
    static int file = -1;
    if (file < 0) {
        file = mkstemp(path);
        atexit(remove_input);
    }
    if (pwrite(file, data, size, 0) != (ssize_t)size || ftruncate(file, (off_t)size) < 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    write_input(data, size);
    gs_settings settings = GS_SETTINGS_DEFAULT;
    settings.pictures = true;
    gs_error error = {0};
    gs_job *job = gs_job_open((const char *[]){path}, 1, &settings, &error);
    const gs_analysis *analysis = job ? gs_job_analyze(job, &error) : NULL;
    if (!analysis && (error.status != GS_BAD_TRACE || !*error.message))
        abort();
    if (analysis) {
        for (size_t i = 0; gs_job_model(job) && i < analysis->devices.count; i++)
            gs_fuzz_check_account(&analysis->devices.at[i].account);
        gs_fuzz_show(analysis);
        if (gs_job_model(job))
            gs_fuzz_break_down(gs_job_model(job), gs_hash_bytes(0, data, size));
    }
    gs_job_free(job);
    return 0;
}
