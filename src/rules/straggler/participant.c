#include "rules/straggler/participant.h"

#include "model/thresholds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

gs_speedup gs_participant_ceiling(const gs_participant *participant, int64_t saved)
{
    int64_t steps = gs_max(participant->iterations, 1);
    gs_speedup speedup = {.ceiling = true,
                          .scope = participant->iterations ? GS_SCOPE_LOOP : GS_SCOPE_WINDOW,
                          .low = 1};
    speedup.before = gs_participant_length(participant) / steps;
    speedup.after = (gs_participant_length(participant) - saved) / steps;
    speedup.expected = speedup.high = gs_share(speedup.before, speedup.after);
    speedup.known = speedup.expected >= 1 + GS_NOISE;
    return speedup;
}

bool gs_participants_share_clock(const gs_participant *a, const gs_participant *b)
{
    const char *host = a->process->host;
    bool one_host = host && b->process->host && strcmp(host, b->process->host) == 0;
    return !a->totals_only && (one_host || a->process == b->process) &&
           llabs(a->origin - b->origin) < GS_TIME_LIMIT;
}

bool gs_participants_keep_step(const gs_participant *a, const gs_participant *b)
{
    return !gs_exceeds(llabs(a->period - b->period), GS_NOTABLE, gs_max(a->period, b->period));
}

void gs_participant_free(gs_participant *participant)
{
    GS_EACH(barrier, participant->barriers)
        free(barrier->spans.at);
    free(participant->barriers.at);
}

const char *gs_process_label(gs_arena *arena, const gs_process_summary *process)
{
    return process->rank >= 0 ? gs_arena_print(arena, "rank %" PRId64, process->rank)
                              : gs_arena_print(arena, "process %" PRId64, process->pid);
}
