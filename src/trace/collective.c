#include "trace/collective.h"

#include "util/text.h"

#include <string.h>

/* A name that is mangled, or has a return type, does not begin with the function's own. */
bool gs_shape_is_collective(const gs_shape_row *shape)
{
    return shape->kind == GS_OP_KERNEL &&
           (gs_text_starts_with(shape->name, "nccl") || strstr(shape->name, "ncclKernel") ||
            strstr(shape->name, "ncclDevKernel") || strstr(shape->name, "ncclSym"));
}
