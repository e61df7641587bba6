/* Numbers the things that rows refer to, and stores each the first time. For the collector.
 * Without memory, an id is 0. */
#ifndef GS_CUPTI_CATALOG_H
#define GS_CUPTI_CATALOG_H

#include "cupti/lane.h"

int64_t gs_catalog_string(const char *text);
/* Ignores `id`, and takes a kernel's name mangled. */
int64_t gs_catalog_shape(const gs_shape_row *shape);

void gs_catalog_add_python_frame(const gs_python_frame_event *frame);
void gs_catalog_add_stack(const gs_stack_event *stack);
/* The innermost frame of the stack with that key. */
int64_t gs_catalog_stack(uint64_t key);

#endif
