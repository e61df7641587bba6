/* Files that are built into the command: those that a local.mk adds to EMBEDDED. */
#ifndef GS_REPORT_ASSETS_H
#define GS_REPORT_ASSETS_H

#include <stddef.h>

typedef struct {
    const char *path; /* from the top of the source tree */
    const char *text; /* followed by a NUL */
    size_t size;
} gs_asset;

/* In the order of EMBEDDED, and ended by one with no path. */
extern const gs_asset gs_assets[];

/* The first file after `previous` (NULL to begin) whose path matches an fnmatch pattern, or NULL.
 */
const gs_asset *gs_asset_next(const gs_asset *previous, const char *pattern);

#endif
