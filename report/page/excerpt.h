/* A few lines of the user's source, around a place. */
#ifndef GS_REPORT_PAGE_EXCERPT_H
#define GS_REPORT_PAGE_EXCERPT_H

#include "model/sites.h"

typedef struct {
    int64_t first_line;
    const char *text; /* whole lines, with long ones cut */
    int64_t modified; /* nanoseconds since the epoch */
} gs_excerpt;

/* A trace may come from anyone, and its page may be passed on. So only a regular file of modest
 * size is read, and only if its real name is that of source code. False for any other, and for a
 * file that lacks the line. */
bool gs_excerpt_read(gs_excerpt *source, gs_arena *arena, const gs_place *place);

#endif
