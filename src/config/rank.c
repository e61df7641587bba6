#include "config/rank.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The variables that a launcher sets. */
typedef struct {
    const char *rank, *size, *job, *step;
} launcher;

/* Innermost first: torchrun runs under the others, and mpirun under Slurm. */
static const launcher launchers[] = {
    {"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", NULL},
    {"PMI_RANK", "PMI_SIZE", "SLURM_JOB_ID", "SLURM_STEP_ID"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", "SLURM_STEP_ID"},
    {"PMIX_RANK", NULL, "PMIX_NAMESPACE", NULL},
    {0},
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value ? value : "";
}

/* -1 unless the text is digits up to `stop`. */
static int64_t number_before(const char *text, char stop)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits < 10 && text[digits] == stop ? strtol(text, NULL, 10) : -1;
}

gs_rank gs_rank_of_process(void)
{
    for (const launcher *each = launchers; each->rank; each++) {
        gs_rank found = {number_before(variable(each->rank), 0),
                         number_before(variable(each->size), 0), ""};
        const char *job = variable(each->job), *step = variable(each->step);
        /* A Slurm batch script is task 0 too, but of no step. */
        if (found.rank < 0 ||
            (strcmp(each->rank, "SLURM_PROCID") == 0 && !*step && *variable("SLURM_JOB_ID")))
            continue;
        /* torchrun calls every job "none" unless it is told a name. */
        if (*job && strcmp(job, "none") != 0)
            snprintf(found.job, sizeof found.job, "%s%s%s", job, *step ? "." : "", step);
        return found;
    }
    return (gs_rank){-1, -1, ""};
}

int64_t gs_rank_of_trace(const char *name)
{
    int64_t rank = -1;
    /* The last mark counts, since a host's name may hold one. */
    for (const char *mark = name; (mark = strstr(mark, GS_RANK_MARK)); mark++)
        rank = number_before(mark + strlen(GS_RANK_MARK), '.');
    return rank;
}
