/* The memory that both the host and the GPU can see. While there is any, a wait may be what lets
 * the host read a result. These take the lock themselves, but for the first three. */
#ifndef GS_TRIAL_PRELOAD_VISIBLE_H
#define GS_TRIAL_PRELOAD_VISIBLE_H

#include "trial/orders.h"
#include "trial/preload/driver.h"

/* What the host can see now. Needs a context. */
gs_hindrance gs_visible_hindrance(void);
/* The GPU may write to the region with this address by other means than a copy that is digested. */
void gs_visible_expose(uintptr_t address);
/* To any pinned region. */
void gs_visible_expose_all(void);

/* `kind` is GS_HINDERED_BY_PINNED or _MANAGED; `module` is that of a __managed__ variable. */
void gs_visible_add(uintptr_t address, size_t size, gs_hindrance kind, const void *module);
/* Pinned memory that the program takes for pageable, and so only copies. */
void gs_visible_add_copied(uintptr_t address, size_t size);
/* For memory whose end cannot be seen. */
void gs_visible_add_lasting(gs_hindrance kind);
bool gs_visible_is_shared(void);

/* In a checking run, these wait for the GPU and digest what the regions hold. */
void gs_visible_remove(uintptr_t address);
void gs_visible_remove_module(const void *module);
/* The regions may go at any time from now on, and count as visible for good. */
void gs_visible_abandon(void);

#endif
