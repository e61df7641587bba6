/* What is kept of a process once its trace is gone, so that processes can be compared. */
#ifndef GS_FINDINGS_PROCESS_H
#define GS_FINDINGS_PROCESS_H

#include "findings/verdict_kind.h"
#include "model/account.h"
#include "util/death.h"

/* A row of the table of ranks. */
typedef struct {
    int64_t rank; /* -1 outside a launcher */
    int64_t pid;
    int64_t origin; /* of its trace */
    const char *host, *program;
    gs_verdict_kind verdict;
    int64_t iteration; /* the main loop's median, or 0 */
    int64_t period;    /* its mean period, paced or not, or 0 */
    int64_t busy, idle;
    int64_t idle_by_cause[GS_IDLE_CAUSE_COUNT];
    int64_t waiting;                      /* for other ranks */
    int64_t collectives, collective_time; /* NCCL kernels */
    gs_death death;
} gs_process_summary;

#endif
