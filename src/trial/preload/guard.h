/* A copy of pageable memory is done with the buffer when it returns, and one of pinned memory is
 * not. So in a checking run a buffer that `pin` has registered is made inaccessible from the copy
 * until the program waits. The copy has ended by then, so a touch is counted and does no harm. */
#ifndef GS_TRIAL_PRELOAD_GUARD_H
#define GS_TRIAL_PRELOAD_GUARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The source of an upload may still be read. */
void gs_guard_set(uintptr_t address, size_t size, bool may_read);
/* Of those that overlap the range. */
void gs_guard_lift(uintptr_t address, size_t size);
void gs_guard_lift_all(void);

#endif
