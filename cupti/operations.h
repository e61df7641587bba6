/* Turns CUPTI's records of GPU work into rows, and keeps track of what it still owes. For the
 * collector. */
#ifndef GS_CUPTI_OPERATIONS_H
#define GS_CUPTI_OPERATIONS_H

#include "cupti/library.h"
#include "trace/rows.h"

#include <stdbool.h>

/* Ignores a record of any other kind. */
void gs_operations_take(const CUpti_Activity *record);

/* Notes a recorded call, and whether a kernel's record must come for it. */
void gs_operations_see_call(const gs_call_row *call, bool expects_kernel);
void gs_operations_see_hole(const gs_hole_row *hole);
/* The launches whose records have not come, if the latest is among them; else 0. */
int64_t gs_operations_overdue(void);
/* The operations so far that came without times. */
int64_t gs_operations_untimed(void);
/* The end of the latest timed operation, or before there is one the first launch; else 0. */
int64_t gs_operations_known_until(void);

#endif
