#include "trial/preload/cutter.h"

#include "util/map.h"
#include "util/numbers.h"

enum {
    SHORTEST = 4,
    LEAD_PART = 3,
    SHORTEST_LEAD = 8,
    FIRST_CHECK = 128,
    RAREST_CHECK = 4096,
    LATE_WEIGHT = 2,
    TOO_LATE = 8,
    VERY_EARLY = -64,
    PAUSES_TO_EXPECT = 2,
    MOST_PAUSES = 4096
};

/* Longer than an interpreter takes between two launches. */
#define PAUSE_NS (GS_HOLD_NS / 2)

static gs_map pauses; /* how many have come in a row, by shape */

static void fit(gs_cutter *cutter, uint32_t length)
{
    uint32_t period = cutter->period ? cutter->period : length;
    uint32_t iterations = length / period, pieces = (period + length - 1) / length;
    /* An even number, since buffers that swap then come back to where they were. */
    cutter->cycle = period * (iterations > 1 ? iterations & ~1U : 1);
    cutter->piece = (cutter->cycle + pieces - 1) / pieces;
    cutter->length = length;
    cutter->lateness = 0;
}

void gs_cutter_follow(gs_cutter *cutter, const gs_ordered_place *place)
{
    const gs_ordered_place *before = cutter->place;
    cutter->place = place;
    if (before && before->period == place->period && before->length == place->length)
        return;
    cutter->period = place->period;
    fit(cutter, place->length);
}

/* Whether the last `count` shapes repeat after `period`. */
static bool repeats(const gs_cutter *cutter, uint32_t count, uint32_t period)
{
    for (uint64_t at = cutter->position - count + period; at < cutter->position; at++)
        if (cutter->history[at % GS_CUTTER_HISTORY] !=
            cutter->history[(at - period) % GS_CUTTER_HISTORY])
            return false;
    return true;
}

/* A long run can have another period than the recorded loop, or be part of no loop. Its first part
 * is left out, as work from before the loop. */
static void check_period(gs_cutter *cutter)
{
    uint32_t count = (uint32_t)gs_min((int64_t)cutter->position * 3 / 4, GS_CUTTER_HISTORY);
    if (cutter->period && (2 * cutter->cycle > count || repeats(cutter, count, cutter->cycle)))
        return;
    for (uint32_t period = 1; 2 * period <= count; period++)
        if (repeats(cutter, count, period)) {
            cutter->period = period;
            fit(cutter, cutter->length);
            return;
        }
}

bool gs_cutter_advance(gs_cutter *cutter, uint64_t shape)
{
    cutter->history[cutter->position % GS_CUTTER_HISTORY] = (uint32_t)(shape >> 32);
    uint64_t position = ++cutter->position;
    if (position >= FIRST_CHECK &&
        ((position & (position - 1)) == 0 || position % RAREST_CHECK == 0))
        check_period(cutter);
    return cutter->position == cutter->lead ||
           cutter->position % cutter->cycle % cutter->piece == 0;
}

/* An idle GPU should not wait for a whole batch. The host holds work about three times as fast as
 * the GPU does the shortest, so a first third keeps it busy until the rest has come. */
void gs_cutter_end_run(gs_cutter *cutter, bool drained)
{
    uint64_t run = cutter->position;
    if (!run)
        return;
    uint32_t lead = (uint32_t)gs_min((int64_t)run, cutter->piece) / LEAD_PART;
    cutter->lead = drained && lead >= SHORTEST_LEAD && run <= cutter->cycle ? lead : 0;
    cutter->position = 0;
}

void gs_cutter_time(gs_cutter *cutter, uint32_t count, int64_t age)
{
    if (age >= GS_HOLD_NS)
        cutter->lateness = (int)gs_max(cutter->lateness, 0) + LATE_WEIGHT;
    else if (cutter->lateness > 0 || 2 * age < GS_HOLD_NS)
        cutter->lateness--;
    else
        cutter->lateness = 0;
    if (cutter->lateness >= TOO_LATE)
        fit(cutter, (uint32_t)gs_max(gs_max(count, cutter->piece / 4) * 3 / 4, SHORTEST));
    else if (cutter->lateness <= VERY_EARLY)
        fit(cutter, (uint32_t)gs_min(cutter->length * 3 / 2, cutter->place->length));
}

void gs_cutter_note_pause(uint64_t shape, int64_t ns)
{
    uint32_t count = gs_map_get(&pauses, shape);
    if (ns < PAUSE_NS && count == GS_NONE)
        return;
    if (pauses.count > MOST_PAUSES)
        gs_map_free(&pauses);
    count = count == GS_NONE ? 1 : (uint32_t)gs_min(count + 1, PAUSES_TO_EXPECT);
    gs_map_put(&pauses, shape, ns < PAUSE_NS ? 0 : count);
}

bool gs_cutter_expects_pause(uint64_t shape)
{
    return gs_map_get(&pauses, shape) == PAUSES_TO_EXPECT;
}
