/* What /proc tells the gap watcher about this process's threads. */
#ifndef GS_CUPTI_GAPS_PROC_H
#define GS_CUPTI_GAPS_PROC_H

#include "cupti/unwind.h"
#include "trace/rows.h"

#include <sys/types.h>

#define GS_NO_SYSTEM_CALL (-1)

typedef struct {
    gs_thread_activity activity;
    /* These are for a thread that waits. It may do so outside any call: for a page, say. */
    int system_call;
    gs_registers registers; /* only `pc` and `sp` */
} gs_thread_status;

/* It neither stops nor wakes the thread. */
gs_thread_status gs_proc_status(pid_t thread);
/* Whether the calling thread is known to be under no seccomp filter. */
bool gs_proc_is_unfiltered(void);

#endif
