/* Which of one participant's spans at a barrier is which of another's, where their traces are cut
 * differently, and whether the two meet there at all. A collective ends for all at once, so the
 * times between its ends agree whatever the clocks say. */
#ifndef GS_RULES_STRAGGLER_ALIGNMENT_H
#define GS_RULES_STRAGGLER_ALIGNMENT_H

#include "rules/straggler/participant.h"

/* One participant's side of a barrier. Its span `i + shift` is the first side's span `i`. */
typedef struct {
    gs_participant *participant;
    const gs_barrier *barrier; /* it has spans */
    int64_t shift;
} gs_side;

/* What matches the first side's span `index`, or NULL. */
const gs_span *gs_side_span(const gs_side *side, int64_t index);
/* Whether it has that span, and its warm-up is over by then. */
bool gs_side_attends(const gs_side *side, int64_t index);
/* Sets the shift of `other`. */
void gs_side_align(gs_side *other, const gs_side *first);
/* Of aligned collectives: false where they plainly belong to different groups of ranks. */
bool gs_sides_end_together(const gs_side *first, const gs_side *other);

#endif
