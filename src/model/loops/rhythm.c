#include "model/loops/rhythm.h"

#include <stdlib.h>

enum {
    MOST_MARKS = 4096,
};

/* For each mark, the time outside CUDA since the one before it. */
static gs_values host_times(const gs_level *level)
{
    gs_values times = {0};
    GS_PUSH(times, 0);
    for (size_t mark = 1; mark < level->marks.count && mark < MOST_MARKS; mark++) {
        int64_t time = 0;
        for (uint32_t i = level->marks.at[mark - 1]; i < level->marks.at[mark]; i++)
            time += gs_sequence_call(level->sequence, i + 1)->start -
                    gs_sequence_call(level->sequence, i)->end;
        GS_PUSH(times, time);
    }
    return times;
}

/* The place in a pass of `length` whose time is nearly always over `limit`, or GS_NONE. */
static uint32_t find_downbeat(const gs_values *times, size_t length, int64_t limit)
{
    int64_t votes[GS_MOST_LAYERS] = {0};
    size_t passes = times->count / length;
    for (size_t i = 0; i < passes * length; i++)
        votes[i % length] += times->at[i] > limit;
    uint32_t best = 0;
    for (uint32_t i = 0; i < length; i++)
        best = votes[i] > votes[best] ? i : best;
    return gs_reaches(votes[best], GS_NEARLY_ALL, (int64_t)passes) ? best : GS_NONE;
}

/* A little over the usual time, and one that three quarters keep to. */
static int64_t find_limit(const gs_values *times)
{
    gs_values copy = {gs_clone(times->at, times->count, sizeof *times->at), times->count, 0};
    int64_t limit =
        gs_max(gs_values_quantile(&copy, 0.5, 0) + GS_US, gs_values_quantile(&copy, GS_USUALLY, 0));
    free(copy.at);
    return limit;
}

gs_indexes gs_level_rhythm(const gs_level *level)
{
    gs_indexes marks = {0};
    gs_values times = host_times(level);
    int64_t limit = find_limit(&times);
    for (size_t length = GS_SEVERAL + 1;
         length <= GS_MOST_LAYERS && length * GS_MANY < times.count && !marks.count; length++) {
        for (size_t i = find_downbeat(&times, length, limit); i < level->marks.count; i += length)
            GS_PUSH(marks, level->marks.at[i]);
    }
    free(times.at);
    return marks;
}
