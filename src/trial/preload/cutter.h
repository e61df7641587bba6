/* Where a stream's work is cut into batches. Graphs are found again only if the cuts fall at the
 * same places in every iteration, so they go by the position in a run: the work between two other
 * calls of its thread. A batch that goes out early moves no later cut. */
#ifndef GS_TRIAL_PRELOAD_CUTTER_H
#define GS_TRIAL_PRELOAD_CUTTER_H

#include "trial/orders.h"

/* Work is sent once it is this old, which leaves the rest of 200 us for a thread to wake. */
#define GS_HOLD_NS INT64_C(130000)

enum {
    GS_CUTTER_HISTORY = 1024
};

typedef struct {
    const gs_ordered_place *place;
    uint32_t period;       /* the place's, or what long runs have shown; 0 if unknown */
    uint32_t length;       /* the place's, or less if the host turns out slower */
    uint32_t cycle, piece; /* a cycle is whole iterations, and has one piece or several */
    uint32_t lead;         /* an extra cut, or 0 */
    uint64_t position;
    int lateness; /* above 0 as batches grow too old, and below as they fill in good time */
    uint32_t history[GS_CUTTER_HISTORY]; /* the latest shapes of work, by position */
} gs_cutter;

void gs_cutter_follow(gs_cutter *cutter, const gs_ordered_place *place);
/* Counts one piece of work, and says whether its batch ends with it. */
bool gs_cutter_advance(gs_cutter *cutter, uint64_t shape);
/* With `drained`, the host waits for the GPU before the next run. */
void gs_cutter_end_run(gs_cutter *cutter, bool drained);
/* Tells how long a batch took to fill, or to grow too old while work kept coming. */
void gs_cutter_time(gs_cutter *cutter, uint32_t count, int64_t age);

/* Where the host goes on to other things, a batch should not wait for more. These learn that by the
 * batch's shape, from the time between its last work and the next call. */
void gs_cutter_note_pause(uint64_t shape, int64_t ns);
bool gs_cutter_expects_pause(uint64_t shape);

#endif
