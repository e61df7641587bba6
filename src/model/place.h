/* Places and operations in words. Each result is a value: use `gs_place_text(&place).text`. */
#ifndef GS_MODEL_PLACE_H
#define GS_MODEL_PLACE_H

#include "model/sites.h"
#include "util/names.h"

typedef struct {
    char text[256];
} gs_place_label;

static inline bool gs_place_has_line(const gs_place *place)
{
    return place->file && place->line > 0;
}

static inline bool gs_place_known(const gs_place *place)
{
    return place->file || place->function || place->module;
}

/* `filter.cu:88`, else `smooth()`, else `app+0x1a2b`, else empty. */
gs_place_label gs_place_text(const gs_place *place);
/* With both where both are known: `filter.cu:88 smooth()`, `smooth() in app`. */
gs_place_label gs_place_full_text(const gs_place *place);

/* A kernel's short name, else `copy to device`, `memset` or `graph`. */
gs_name gs_shape_text(const gs_shape_row *shape);

#endif
