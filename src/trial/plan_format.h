/* What the writer and the reader of a plan's YAML agree on. */
#ifndef GS_TRIAL_PLAN_FORMAT_H
#define GS_TRIAL_PLAN_FORMAT_H

#include <stddef.h>

#define GS_PLAN_VERSION "1"
/* YAML holds only UTF-8. A path that is not has this tag, and bytes written as %e9. */
#define GS_PLAN_ESCAPED_TAG "!escaped"

/* For each bit of gs_experiment_setting, from the lowest; then NULL. */
static inline const char *gs_plan_setting_name(unsigned bit)
{
    static const char *const names[] = {"keep-pool", "spin-wait", "more-queues", "eager-loading",
                                        NULL};
    return names[bit];
}

#endif
