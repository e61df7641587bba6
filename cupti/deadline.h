/* Watches the loop that --loop names, and has the ring saved around each missed --deadline. For the
 * collector. It only decides what to keep: the report judges the iterations. */
#ifndef GS_CUPTI_DEADLINE_H
#define GS_CUPTI_DEADLINE_H

#include "config/recording.h"
#include "cupti/lane.h"

/* Does nothing, nor do the others, unless there are a ring, a loop and a deadline. */
void gs_deadline_start(const gs_recording *options);

void gs_deadline_see_range(const gs_range_event *range);
void gs_deadline_see_call(const gs_call_row *call);
void gs_deadline_see_shape(const gs_shape_row *shape);
void gs_deadline_see_op(const gs_op_row *op);

#endif
