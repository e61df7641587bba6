/* Turns CUPTI's activity records into rows. For the collector. */
#ifndef GS_CUPTI_ACTIVITY_H
#define GS_CUPTI_ACTIVITY_H

#include "cupti/library.h"

void gs_activity_take(const CUpti_Activity *record);
/* Delays of the tracer's matter only on threads that call CUDA. */
void gs_activity_add_thread(int64_t thread);

#endif
