/* The straggler rule: ranks that wait for the last one to arrive.
 *
 * It alone looks at several processes. Each is reduced to its barriers while its model is in
 * memory, and the barriers of all are compared afterwards. */
#ifndef GS_RULES_STRAGGLER_STRAGGLER_H
#define GS_RULES_STRAGGLER_STRAGGLER_H

#include "analysis/analysis.h"

/* A point where ranks may wait for each other: an NCCL kernel, or the host code between two call
 * sites. The same key means the same point in every rank. */
typedef struct {
    uint64_t key;
    const char *kernel, *call; /* for host code: no kernel, and the call that ends it */
    gs_site site;
    int64_t count;
    double computing; /* the share of host code spent running outside the kernel, or -1 */
    gs_spans spans;   /* on the process's own clock; of host code, only the first few thousand */
} gs_barrier;

/* One who meets others: a device with collectives, or else a process. */
typedef struct {
    gs_process_summary *process;
    int64_t device; /* its number where the process has several participants, else -1 */
    int64_t origin;
    gs_span steady;             /* the main loop after warm-up, else all of its activity */
    int64_t iterations, period; /* 0 with no main loop */
    int64_t work;               /* GPU time in `steady`, collectives apart */
    /* Where other processes use its GPU: in `steady`, how long its work was held up by theirs, and
     * how long the GPU had nobody's. */
    int64_t queued, room;
    bool shares_gpu, paced, collective;
    bool totals_only; /* it has one barrier, with one span of the mean length */
    GS_LIST(gs_barrier) barriers;
    int64_t waiting; /* filled by gs_straggler_find */
} gs_participant;

typedef GS_LIST(gs_participant) gs_participants;

/* Adds a process's participants, and fills in the summary's period and collectives. Text goes to
 * `arena`. */
void gs_participants_add(gs_participants *participants, const gs_model *model,
                         gs_process_summary *process, gs_arena *arena);
/* Adds the participant that a summary stands for, where only its totals are known. */
void gs_participants_add_summary(gs_participants *participants, gs_process_summary *process);
void gs_participant_free(gs_participant *participant);

/* The speed-up if so much came off the participant's steady time; not `known` if that is too
 * little. */
gs_speedup gs_participant_ceiling(const gs_participant *participant, int64_t saved);

/* The shift by which `other`'s span i + shift is `first`'s span i. Adding `offset` takes a time
 * from the first's clock to the other's, if the clocks are right. Both have spans. */
int64_t gs_barriers_align(const gs_barrier *first, const gs_barrier *other, double offset);

/* What the comparison of all participants' barriers gives. */
typedef struct {
    int64_t last_count; /* of barriers at which it came last */
    int64_t lateness;   /* how long a typical participant waited for it */
    int64_t margin;     /* how long all the others waited for it */
    int64_t waiting;
} gs_arrivals;

typedef struct {
    gs_arrivals *participants; /* for each participant; the caller frees it */
    int64_t count;
    int64_t slack; /* of host code: the usual time from the last arrival to the first departure */
    bool by_computing; /* their times are alike, and their use of the processor told them apart */
    const gs_barrier *longest; /* where most of the waiting was; NULL where nothing matched */
} gs_comparison;

gs_comparison gs_participants_compare(const gs_participants *participants);
/* Of `count` participants, the one that was waited for most. */
size_t gs_comparison_latest(const gs_comparison *comparison, size_t count);

/* Adds a finding, not yet worded, where participants wait much. Returns the participant that they
 * wait for, or NULL where there is no such one. */
const gs_participant *gs_straggler_find(gs_analysis *analysis, gs_participants *participants);

/* "rank 2", else "process 4711". */
const char *gs_process_label(gs_arena *arena, const gs_process_summary *process);

#endif
