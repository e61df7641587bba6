/* Samples of a thread's stack. A signal handler only copies it, and the collector unwinds that. */
#ifndef GS_CUPTI_SNAPSHOT_H
#define GS_CUPTI_SNAPSHOT_H

#include "cupti/stack.h"
#include "cupti/unwind.h"

#include <ucontext.h>

typedef struct {
    int64_t time, thread;
    gs_walk_start from;
    uintptr_t words[];
} gs_snapshot_event;

/* In a signal handler on the thread whose cache that is. */
void gs_snapshot_send(const gs_stack_cache *cache, int64_t thread, const ucontext_t *interrupted);
/* For the collector. It leaves to the gap watcher a snapshot that has to wait for the loader. */
void gs_snapshot_take(const gs_snapshot_event *snapshot);
/* For the gap watcher. */
void gs_snapshots_catch_up(void);

#endif
