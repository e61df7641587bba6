/* By how much tracing slowed a subject. */
#ifndef GS_ANALYSIS_SLOWDOWN_H
#define GS_ANALYSIS_SLOWDOWN_H

#include "analysis/ledger.h"

/* Traced over untraced time. */
double gs_slowdown_of(const gs_replay_summary *replay, const gs_ledger *book);

#endif
