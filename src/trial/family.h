/* The processes that descend from this one. */
#ifndef GS_TRIAL_FAMILY_H
#define GS_TRIAL_FAMILY_H

#include "util/numbers.h"

/* On a clock that never steps. */
int64_t gs_family_clock(void);

/* From here on, a descendant whose parent ends becomes this process's child. Returns the
 * descendants that there are already, such as a shell's helpers. The caller frees them. */
gs_indexes gs_family_adopt(void);

/* Gives all descendants but `spared` and theirs that long to end, then sends SIGTERM and at last
 * SIGKILL, and reaps them. */
void gs_family_stop(const gs_indexes *spared, int64_t patience);

#endif
