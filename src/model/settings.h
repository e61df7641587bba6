/* What an analysis is asked for: from the command line and gapscope.yaml. */
#ifndef GS_MODEL_SETTINGS_H
#define GS_MODEL_SETTINGS_H

#include "util/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Hides a rule's findings in a function. Both are fnmatch patterns; NULL matches all. */
typedef struct {
    const char *rule, *function;
} gs_suppression;

typedef struct {
    const char *range; /* --range, or NULL */
    const char *loop;  /* --loop, or NULL */
    int64_t from, to;  /* -1 where not given */
    int64_t deadline;  /* 0 where not given */
    int64_t iteration; /* --iteration, or -1 */
    bool explain;      /* keep the reasons for each decision */
    bool no_causes;    /* leave the causes out of the idle accounts: `top` finds its own */
    bool pictures;     /* keep a picture of each finding, for the page */

    /* The keys under `thresholds:`. */
    double min_gain;        /* a fix that gains less will not help */
    double slow_factor;     /* with no deadline, an iteration is slow past this times the median */
    double low_occupancy;   /* a kernel that can fill less of the GPU than this is reported */
    int64_t min_iterations; /* of a loop */

    GS_LIST(const char *) library_frames; /* fnmatch patterns for a function, file or module */
    GS_LIST(gs_suppression) suppressions;
} gs_settings;

#define GS_SETTINGS_DEFAULT                                                                        \
    ((gs_settings){.from = -1,                                                                     \
                   .to = -1,                                                                       \
                   .iteration = -1,                                                                \
                   .min_gain = 0.03,                                                               \
                   .slow_factor = 1.5,                                                             \
                   .low_occupancy = 0.35,                                                          \
                   .min_iterations = 5})

#endif
