/* The straggler rule: ranks that wait for the last one to arrive.
 *
 * It alone looks at several processes. Each is reduced to its meetings while its model is in
 * memory, and the meetings of all are compared afterwards. */
#ifndef GS_RULES_STRAGGLER_H
#define GS_RULES_STRAGGLER_H

#include "rules/analysis.h"

/* A point where ranks may wait for each other: an NCCL kernel, or the host code between two call
 * sites. The same key means the same point in every rank. */
typedef struct {
    uint64_t key;
    const char *kernel, *call; /* for host code: no kernel, and the call that ends it */
    gs_site site;
    int64_t count;
    double computing; /* the share of host code spent running outside the kernel, or -1 */
    gs_spans spans;   /* on the process's own clock; of host code, only the first few thousand */
} gs_meeting;

/* One who meets others: a device with collectives, or else a process. */
typedef struct {
    gs_process_summary *process;
    int64_t device; /* its number where the process has several parties, else -1 */
    int64_t origin;
    gs_span steady;             /* the main loop after warm-up, else all of its activity */
    int64_t iterations, period; /* 0 with no main loop */
    int64_t work;               /* GPU time in `steady`, collectives apart */
    /* Where other processes use its GPU: in `steady`, how long its work was held up by theirs, and
     * how long the GPU had nobody's. */
    int64_t queued, room;
    bool shares_gpu, paced, collective;
    bool totals_only; /* it has one meeting, with one span of the mean length */
    GS_LIST(gs_meeting) meetings;
    int64_t waiting; /* filled by gs_straggler_find */
} gs_party;

typedef GS_LIST(gs_party) gs_parties;

/* Adds a process's parties, and fills in the summary's period and collectives. Text goes to
 * `arena`. */
void gs_parties_add(gs_parties *parties, const gs_model *model, gs_process_summary *process,
                    gs_arena *arena);
/* Adds the party that a summary stands for, where only its totals are known. */
void gs_parties_add_summary(gs_parties *parties, gs_process_summary *process);
void gs_party_free(gs_party *party);

/* The speed-up if so much came off the party's steady time; not `known` if that is too little. */
gs_speedup gs_party_ceiling(const gs_party *party, int64_t saved);

/* The shift by which `other`'s span i + shift is `first`'s span i. Adding `offset` takes a time
 * from the first's clock to the other's, if the clocks are right. Both have spans. */
int64_t gs_meetings_align(const gs_meeting *first, const gs_meeting *other, double offset);

/* What the comparison of all parties' meetings gives. */
typedef struct {
    int64_t last_count; /* of meetings at which it came last */
    int64_t lateness;   /* how long a typical party waited for it */
    int64_t margin;     /* how long all the others waited for it */
    int64_t waiting;
} gs_arrivals;

typedef struct {
    gs_arrivals *parties; /* for each party; the caller frees it */
    int64_t count;
    int64_t slack; /* of host code: the usual time from the last arrival to the first departure */
    bool by_computing; /* their times are alike, and their use of the processor told them apart */
    const gs_meeting *longest; /* where most of the waiting was; NULL where nothing matched */
} gs_comparison;

gs_comparison gs_parties_compare(const gs_parties *parties);
/* Of `count` parties, the one that was waited for most. */
size_t gs_comparison_latest(const gs_comparison *comparison, size_t count);

/* Adds a finding, not yet worded, where parties wait much. Returns the party that they wait for,
 * or NULL where there is no such one. */
const gs_party *gs_straggler_find(gs_analysis *analysis, gs_parties *parties);

/* "rank 2", else "process 4711". */
const char *gs_process_label(gs_arena *arena, const gs_process_summary *process);

#endif
