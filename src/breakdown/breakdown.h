/* Divides a process's host time, GPU time, idle time and memory among rows. Whatever the view, the
 * rows sum to the totals of the report. */
#ifndef GS_BREAKDOWN_BREAKDOWN_H
#define GS_BREAKDOWN_BREAKDOWN_H

#include "breakdown/result.h"
#include "model/model.h"

gs_breakdown gs_breakdown_take(const gs_model *model, const gs_breakdown_request *request);
/* Adds another process. */
void gs_breakdown_merge(gs_breakdown *sum, const gs_breakdown *more);
void gs_breakdown_free(gs_breakdown *breakdown);

/* Its word after --by. */
const char *gs_view_name(gs_view view);

#endif
