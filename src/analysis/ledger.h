/* A subject's time on its busiest device, as it was traced. */
#ifndef GS_ANALYSIS_LEDGER_H
#define GS_ANALYSIS_LEDGER_H

#include "analysis/result.h"
#include "findings/subject.h"
#include "model/holds.h"
#include "replay/critical_path.h"
#include "util/tally.h"

typedef struct {
    const gs_subject *subject;
    int64_t length, busy;
    int64_t by_cause[GS_IDLE_CAUSE_COUNT]; /* with `busy`, sums to `length` */
    int64_t by_hold[GS_HOLD_KINDS];        /* the parts of `dependency` */
    gs_tally calls;                        /* the share of cuda-call of each function */
    uint32_t device;
} gs_ledger;

gs_ledger gs_ledger_keep(const gs_subject *subject);
void gs_ledger_free(gs_ledger *book);

/* For an iteration, or for all where there is no loop. */
gs_parts gs_ledger_parts(const gs_ledger *book, gs_arena *arena);

/* The same time by the kinds of a critical path, for a subject that cannot be replayed. */
gs_path_times gs_ledger_times(const gs_ledger *book);

#endif
