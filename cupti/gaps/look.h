/* One look at a thread in a gap: what it runs or waits in. For the gap watcher. */
#ifndef GS_CUPTI_GAPS_LOOK_H
#define GS_CUPTI_GAPS_LOOK_H

#include "cupti/gaps/board.h"

/* Sends a sample, unless the gap that began at `gap_start` ends meanwhile. */
void gs_look_at(const gs_post *post, int64_t gap_start);

#endif
