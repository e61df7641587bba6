#include "report/assets.h"

#include <fnmatch.h>

const gs_asset *gs_asset_next(const gs_asset *previous, const char *pattern)
{
    for (const gs_asset *asset = previous ? previous + 1 : gs_assets; asset->path; asset++)
        if (fnmatch(pattern, asset->path, 0) == 0)
            return asset;
    return NULL;
}
