/* Keeps the tracer's threads off the processors on which the program calls CUDA. The scheduler does
 * not always wake a thread on an idle processor, and the writer would then take a whole time slice
 * from the loop that is being measured. */
#ifndef GS_CUPTI_PLACEMENT_H
#define GS_CUPTI_PLACEMENT_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>

/* `wanted` is a list such as 0,4-7, or empty; `first_cpus` are those of the process's start. */
void gs_placement_start(const char *wanted, const cpu_set_t *first_cpus);
/* For a new thread, until the next update. */
void gs_placement_place(pthread_t thread);
/* The calling thread works for the tracer. */
void gs_placement_adopt(void);
/* The calling thread is the program's, and is calling CUDA. */
void gs_placement_note_caller(int64_t now);
/* For the collector. */
void gs_placement_update(int64_t now);

#endif
