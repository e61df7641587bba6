/* The rows of lines, which the views by sync and by memory have too. */
#ifndef GS_BREAKDOWN_BY_LINE_H
#define GS_BREAKDOWN_BY_LINE_H

#include "breakdown/origin.h"

/* The user's line; below it a library's line on request, and then what was done there. */
uint32_t gs_line_row(gs_viewer *viewer, const gs_row_origin *origin);
/* Likewise, but a line that several others call, as in a wrapper, has a row for each of them. */
uint32_t gs_line_row_by_caller(gs_viewer *viewer, const gs_row_origin *origin);
/* The user's line, and a library's on request, below another row. */
uint32_t gs_line_row_below(gs_viewer *viewer, uint32_t parent, const gs_row_origin *origin);

#endif
