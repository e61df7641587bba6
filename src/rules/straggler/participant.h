/* One who waits for others, or is waited for: a device with collectives, or else a process. */
#ifndef GS_RULES_STRAGGLER_PARTICIPANT_H
#define GS_RULES_STRAGGLER_PARTICIPANT_H

#include "findings/finding.h"
#include "findings/process.h"
#include "rules/straggler/barrier.h"

typedef struct {
    gs_process_summary *process;
    int64_t device; /* its number where the process has several participants, else -1 */
    int64_t origin;
    gs_span steady;             /* the main loop after warm-up, else all of its activity */
    gs_span typical;            /* an iteration, else the same */
    int64_t iterations, period; /* 0 with no main loop */
    int64_t work;               /* GPU time in `steady`, collectives apart */
    /* Where other processes use its GPU: in `steady`, how long its work was held up by theirs, and
     * how long the GPU had nobody's. */
    int64_t queued, room;
    bool shares_gpu, paced, collective;
    bool totals_only; /* it has one barrier, with one span of the mean length */
    gs_barriers barriers;
    int64_t waiting; /* filled by gs_straggler_find */
} gs_participant;

typedef GS_LIST(gs_participant) gs_participants;

static inline int64_t gs_participant_length(const gs_participant *participant)
{
    return participant->steady.end - participant->steady.start;
}

/* The speed-up if so much came off the participant's steady time; not `known` if that is too
 * little. */
gs_speedup gs_participant_ceiling(const gs_participant *participant, int64_t saved);

/* Whether their times can be compared as they are. */
bool gs_participants_share_clock(const gs_participant *a, const gs_participant *b);
/* Whether their periods are alike, as those of ranks that wait for each other are. */
bool gs_participants_keep_step(const gs_participant *a, const gs_participant *b);
void gs_participant_free(gs_participant *participant);

/* "rank 2", else "process 4711". */
const char *gs_process_label(gs_arena *arena, const gs_process_summary *process);

#endif
