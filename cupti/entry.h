/* What the preloaded shim asks of the recorder, which it loads when CUDA or NVTX first calls. */
#ifndef GS_CUPTI_ENTRY_H
#define GS_CUPTI_ENTRY_H

#include <limits.h>
#include <sched.h>

#define GS_EXPORT __attribute__((visibility("default")))

/* The process as it was started, before it could change itself. */
typedef struct {
    char folder[PATH_MAX]; /* the working folder, or empty */
    cpu_set_t cpus;
} gs_origin;

typedef const void *gs_nvtx_tables(unsigned id);

typedef struct {
    /* Once, as the driver starts. */
    void (*start)(const gs_origin *origin);
    /* For each library that uses NVTX, maybe before `start`. Returns 1 for success. */
    int (*attach_nvtx)(gs_nvtx_tables *tables);
    /* These two are safe in a signal handler, and do nothing in a child process. After `save`
     * recording goes on. */
    void (*save)(void);
    void (*finish)(void);
} gs_entries;

#define GS_ENTRIES_SYMBOL "gs_recorder_entries"
extern GS_EXPORT const gs_entries gs_recorder_entries;

#endif
