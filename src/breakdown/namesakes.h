/* Tells apart the Python functions of one name in one file, as every model's `forward` is, in a
 * trace that does not name their classes. */
#ifndef GS_BREAKDOWN_NAMESAKES_H
#define GS_BREAKDOWN_NAMESAKES_H

#include "trace/trace.h"

/* For each Python frame, the first line that its function is seen at; else 0. The caller frees
 * them. */
uint32_t *gs_namesakes_find(const gs_trace *trace);

#endif
