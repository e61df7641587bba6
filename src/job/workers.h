/* Runs tasks on as many threads as there are processors, with progress on a terminal. */
#ifndef GS_JOB_WORKERS_H
#define GS_JOB_WORKERS_H

#include <stddef.h>

typedef void gs_worker_task(void *context, size_t index);

/* Calls `task` for each index below `count`. `activity` is a word such as "analysing". */
void gs_workers_run(gs_worker_task *task, void *context, size_t count, const char *activity);

#endif
