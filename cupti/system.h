/* How the recorder lives in someone else's process: its threads. */
#ifndef GS_CUPTI_SYSTEM_H
#define GS_CUPTI_SYSTEM_H

#include "cupti/descriptors.h"
#include "cupti/entry.h"
#include "cupti/warning.h"
#include "util/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

void gs_system_meet_shim(const gs_shim *given);
const gs_shim *gs_system_shim(void);

void gs_system_start(void);
/* False before gs_system_start, and in a child of fork or vfork. Safe in a signal handler. */
bool gs_system_is_ours(void);

/* A detached thread that takes no signal but a fault, has no real-time priority and keeps to our
 * processors. */
int gs_thread_start(const char *name, void *(*run)(void *), gs_error *error);
/* Whether the calling thread was started so. Safe in a signal handler. */
bool gs_thread_is_ours(void);
void gs_sleep(int64_t ns);

#endif
