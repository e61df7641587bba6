/* The preloaded library is in two parts. The shim is in every process of a job and needs libc
 * alone. It opens the experiments, privately, once the driver has been loaded. */
#ifndef GS_TRIAL_PRELOAD_SHIM_H
#define GS_TRIAL_PRELOAD_SHIM_H

#include <stdbool.h>

#define GS_TRIAL_EXPORT __attribute__((visibility("default")))

typedef struct {
    /* The driver's own function, or NULL. */
    void *(*driver_symbol)(const char *name);
    /* Has this thread call `before` once, the next time that code outside the driver reads a clock.
     * NULL calls that off. */
    void (*watch_clocks)(void (*before)(void));
} gs_trial_shim;

GS_TRIAL_EXPORT extern const gs_trial_shim gapscope_trial_shim;

/* Of the experiments: what the program gets in place of one of the driver's functions. */
GS_TRIAL_EXPORT void *gapscope_trial_wrap(const char *name, void *function);

static inline bool gs_is_entry_name(const char *name)
{
    return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
}

#endif
