/* Which calls waited for the GPU, judged from timing. */
#ifndef GS_MODEL_WAITS_H
#define GS_MODEL_WAITS_H

#include "model/order.h"
#include "model/threads.h"

/* Gives each of the order's waits its kind and length. */
void gs_waits_judge(gs_order *order, const gs_trace *trace, const gs_threads *threads,
                    const gs_spans *first_use);

#endif
