/* The monitor thread: it answers `gapscope ctl` and watches the CPU quota. */
#ifndef GS_CUPTI_MONITOR_H
#define GS_CUPTI_MONITOR_H

#include "util/error.h"

int gs_monitor_start(gs_error *error);

#endif
