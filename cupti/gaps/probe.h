/* Copies the registers and the stack of a running thread, through a software clock of perf_event.
 * The kernel does that in a timer interrupt, of which the thread learns nothing. For one thread. */
#ifndef GS_CUPTI_GAPS_PROBE_H
#define GS_CUPTI_GAPS_PROBE_H

#include "cupti/unwind.h"

#include <sys/types.h>

/* Only for a thread with descriptors of its own. Without it no probe succeeds. */
void gs_probes_start(void);
/* Fills in all but `unloads`; the copy lasts until the next call. False where the system forbids
 * it, or if the thread ran none of the program's code within `patience`. */
bool gs_probe_take(pid_t thread, int64_t patience, gs_walk_start *into);

#endif
