/* The fixes that can be put into a program from outside, and what doing so showed. */
#ifndef GS_FINDINGS_EXPERIMENT_H
#define GS_FINDINGS_EXPERIMENT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    GS_EXPERIMENT_GRAPH,
    GS_EXPERIMENT_REUSE,
    GS_EXPERIMENT_NO_WAIT,
    GS_EXPERIMENT_SETTINGS,
    GS_EXPERIMENT_PIN,
    GS_EXPERIMENT_KINDS /* also stands for none */
} gs_experiment_kind;

/* What the `settings` experiment can set. */
typedef enum {
    GS_SET_KEEP_POOL = 1 << 0,
    GS_SET_SPIN = 1 << 1,
    GS_SET_QUEUES = 1 << 2,
    GS_SET_EAGER_LOADING = 1 << 3,
} gs_experiment_setting;

static inline const char *gs_experiment_name(gs_experiment_kind kind)
{
    static const char *const names[] = {"graph", "reuse", "no-wait", "settings", "pin", NULL};
    return names[kind];
}

#endif
