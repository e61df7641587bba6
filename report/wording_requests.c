#include "report/wording.h"

#include "model/thresholds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *gs_wording_worker(gs_arena *arena, const gs_loop_summary *loop,
                              const gs_slow_iteration *slow)
{
    if (!loop->serves || loop->workers < 2)
        return NULL;
    const char *thread = gs_arena_print(arena, "thread %" PRId64, slow->thread);
    if (loop->processes < 2)
        return thread;
    const char *process = gs_arena_print(arena, "process %" PRId64, slow->pid);
    bool hosts = false;
    GS_EACH(series, loop->series)
        hosts |= series->host && slow->host && strcmp(series->host, slow->host) != 0;
    if (hosts)
        process = gs_wording_join(arena, process, " on ", slow->host);
    return loop->workers == loop->processes ? process
                                            : gs_wording_join(arena, thread, " of ", process);
}

const char *gs_wording_crowding(gs_arena *arena, const gs_loop_summary *loop)
{
    const gs_crowding *crowding = &loop->crowding;
    if (!crowding->known)
        return NULL;
    return gs_arena_print(
        arena,
        "the median request%s took %s where it found no other at work (%s did), "
        "and %s where it found some (%s)",
        loop->endpoints.count > 1 ? " of the commonest kind" : "",
        gs_time_text(crowding->alone_p50).text, gs_count_text(crowding->alone).text,
        gs_time_text(crowding->beside_p50).text, gs_count_text(crowding->beside).text);
}

static int64_t median_of(const gs_series *series)
{
    gs_values copy = {gs_clone(series->latencies.at, series->latencies.count, sizeof(int64_t)),
                      series->latencies.count, series->latencies.count};
    int64_t median = gs_quantiles_of(&copy).p50;
    free(copy.at);
    return median;
}

const char *gs_wording_slow_process(gs_arena *arena, const gs_loop_summary *loop)
{
    const gs_series *slowest = NULL;
    gs_span medians = {INT64_MAX, 0};
    GS_EACH(series, loop->series) {
        if (!loop->endpoints.count || series->latencies.count < GS_LONG_RUN ||
            strcmp(series->endpoint, loop->endpoints.at->name) != 0)
            continue;
        int64_t median = median_of(series);
        slowest = median > medians.end ? series : slowest;
        medians = gs_span_hull(medians, (gs_span){median, median});
    }
    if (!slowest || !gs_exceeds(medians.end, 1 + GS_MOST, medians.start))
        return NULL;
    return gs_arena_print(
        arena, "the median request takes %s in process %" PRId64 ", and %s in the fastest one",
        gs_time_text(medians.end).text, slowest->pid, gs_time_text(medians.start).text);
}
