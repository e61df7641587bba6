/* The gap watcher: a thread that samples the program's threads in long gaps between their CUDA
 * calls. It alone may wait for the dynamic loader, and nothing waits for it. */
#ifndef GS_CUPTI_GAPS_WATCHER_H
#define GS_CUPTI_GAPS_WATCHER_H

#include "util/error.h"

int gs_gap_watcher_start(gs_error *error);

#endif
