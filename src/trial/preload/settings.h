/* The part of the `settings` experiment that no variable of CUDA's can do. */
#ifndef GS_TRIAL_PRELOAD_SETTINGS_H
#define GS_TRIAL_PRELOAD_SETTINGS_H

#include "trial/preload/driver.h"

/* The flags to use in place of the program's. */
unsigned gs_settings_context_flags(unsigned flags);
unsigned gs_settings_event_flags(unsigned flags);

/* Before an allocation from that pool, or from the current device's for NULL. */
void gs_settings_keep_pool(CUmemoryPool pool);
void gs_settings_forget_pool(CUmemoryPool pool);
/* Gives the pools their own thresholds back. False if none had been changed. */
bool gs_settings_restore_pools(void);

#endif
