/* What limits a program, from the shares of its critical path. */
#ifndef GS_ANALYSIS_LIMIT_H
#define GS_ANALYSIS_LIMIT_H

#include "findings/verdict_kind.h"
#include "replay/critical_path.h"

/* The limit that these times show. */
gs_verdict_kind gs_limit_of_times(const gs_path_times *times);

/* The share of the times that belongs to a limit. */
double gs_limit_share(const gs_path_times *times, gs_verdict_kind limit);

/* The kind of a limit that has most time. */
gs_path_kind gs_limit_top_kind(const gs_path_times *times, gs_verdict_kind limit);

/* In words: GPU work, host code, a semaphore. */
const char *gs_path_kind_label(gs_path_kind kind);

#endif
