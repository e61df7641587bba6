/* A few lines of the user's source, around a place. */
#ifndef GS_REPORT_PAGE_EXCERPT_H
#define GS_REPORT_PAGE_EXCERPT_H

#include "model/sites.h"

typedef struct {
    int64_t first_line;
    const char *text; /* whole lines, with long ones cut */
    int64_t modified; /* nanoseconds since the epoch */
} gs_excerpt;

typedef enum {
    GS_EXCERPT_READ,
    GS_EXCERPT_NO_FILE,
    GS_EXCERPT_NO_LINE,
} gs_excerpt_outcome;

/* A trace may come from anyone, and its page may be passed on. So only a regular file of modest
 * size is read, and only if its real name is that of source code. Any other counts as absent,
 * so that the page does not tell whether it exists. The place must have a line. */
gs_excerpt_outcome gs_excerpt_read(gs_excerpt *source, gs_arena *arena, const gs_place *place);

#endif
