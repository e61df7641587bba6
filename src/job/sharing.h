/* GPUs that several processes use. For each, only the times when it was busy are kept, so that no
 * two traces need be in memory together. Threads may call these at once. */
#ifndef GS_JOB_SHARING_H
#define GS_JOB_SHARING_H

#include "trace/trace.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    gs_map numbers; /* by uuid */
    GS_LIST(struct gs_shared_device) devices;
} gs_sharing;

#define GS_SHARING_EMPTY ((gs_sharing){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Counts the trace as a user of its devices. Returns whether one of them already had a user. */
bool gs_sharing_register(gs_sharing *sharing, const gs_trace *trace);
/* Adds the trace's GPU work, once. */
void gs_sharing_add(gs_sharing *sharing, const gs_trace *trace);

/* These come after every user's work has been added. */
/* For each of the trace's devices, when others kept it busy, on the trace's clock. */
gs_spans *gs_sharing_foreign(const gs_sharing *sharing, const gs_trace *trace);
/* When anyone kept the device busy, on the processes' common clock; NULL if it is not shared. */
const gs_spans *gs_sharing_busy(const gs_sharing *sharing, const char *uuid);

void gs_sharing_free(gs_sharing *sharing);

#endif
