/* Kernels in which ranks exchange data, and so may wait for each other. */
#ifndef GS_TRACE_COLLECTIVE_H
#define GS_TRACE_COLLECTIVE_H

#include "trace/rows.h"

#include <stdbool.h>

/* How the meta key of a shape's process group begins; the shape's id follows. */
#define GS_GROUP_KEY "group."

bool gs_shape_is_collective(const gs_shape_row *shape);

#endif
