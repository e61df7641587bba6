#include "cupti/clock.h"

#include "cupti/library.h"

#include <stdlib.h>

#define STEP (100 * GS_US) /* a smaller change is drift, which CUPTI's clock has under WSL */
#define PRECISION GS_US

int64_t gs_clock_offset;

static int64_t shift, shift_before; /* CUPTI's clock less ours: now, and before the last step */
static int64_t compared_at;
static gs_span step; /* the last one lies in here */

static int64_t read_wall_clock(void)
{
    return gs_clock_read(CLOCK_REALTIME);
}

static int64_t read_cupti_clock(void)
{
    uint64_t time = 0;
    gs_cupti.GetTimestamp(&time);
    return (int64_t)time;
}

/* How far the other clock is ahead of ours. Returns the most by which that can be wrong. */
static int64_t compare(int64_t (*read_other)(void), int64_t *ahead)
{
    int64_t doubt = INT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        int64_t before = gs_now(), other = read_other(), half = (gs_now() - before) / 2;
        if (half < doubt) {
            doubt = half;
            *ahead = other - before - half;
        }
    }
    return doubt;
}

/* NVTX ranges are timed before CUDA starts, so the axis is fixed as the library is loaded. */
__attribute__((constructor)) static void fix_axis(void)
{
    int64_t ahead = 0;
    compare(read_wall_clock, &ahead);
    gs_clock_offset = ahead;
}

bool gs_clock_watch(void)
{
    int64_t ahead = 0, doubt = compare(read_cupti_clock, &ahead), now = gs_now();
    int64_t change = llabs(ahead - shift) - doubt;
    bool stepped = compared_at && change > STEP;
    if (stepped) {
        shift_before = shift;
        step = (gs_span){compared_at, now};
    }
    if (change > PRECISION)
        shift = ahead;
    compared_at = now;
    return stepped;
}

gs_span gs_clock_convert(uint64_t start, uint64_t end)
{
    if (!start || end < start || end > INT64_MAX / 2)
        return (gs_span){0};
    gs_span span = {(int64_t)start - shift, (int64_t)end - shift};
    if (!step.end || (span.start >= step.start && span.end <= gs_now() + GS_MS))
        return span;
    span = (gs_span){(int64_t)start - shift_before, (int64_t)end - shift_before};
    return span.end <= step.end && span.start > step.start - 60 * GS_SECOND ? span : (gs_span){0};
}
