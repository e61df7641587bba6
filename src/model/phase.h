/* The parts of a run that are judged each by itself. */
#ifndef GS_MODEL_PHASE_H
#define GS_MODEL_PHASE_H

#include "util/numbers.h"

typedef enum {
    GS_PHASE_STARTUP,
    GS_PHASE_LOOP,
    GS_PHASE_ONCE, /* a stretch that does not repeat */
} gs_phase_kind;

typedef struct {
    gs_phase_kind kind;
    gs_span span;
    uint32_t loop; /* or GS_NONE */
    bool large;    /* it takes a tenth of the time after start-up, or holds the main loop */
} gs_phase;

/* In order of time. They cover the window exactly. */
typedef GS_LIST(gs_phase) gs_phases;

/* The index of the phase that holds that time, or of the nearest. */
static inline uint32_t gs_phases_find(const gs_phases *phases, int64_t time)
{
    uint32_t index = 0;
    while (index + 1 < phases->count && phases->at[index].span.end <= time)
        index++;
    return index;
}

#endif
