/* The `pin` experiment: a pageable buffer that is copied again is registered with the driver. */
#ifndef GS_TRIAL_PRELOAD_PIN_H
#define GS_TRIAL_PRELOAD_PIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Before a copy from or to that range. True if it lies in a buffer that has been registered. */
bool gs_pin_prepare(uintptr_t address, size_t size);
/* Unregisters them all, and says whether there was any. */
bool gs_pin_release(void);

#endif
