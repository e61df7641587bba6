/* What gapscope.yaml says about analysis and budgets. gapscope.yaml(5) describes each key. */
#ifndef GS_CONFIG_CONFIG_H
#define GS_CONFIG_CONFIG_H

#include "config/document.h"
#include "model/settings.h"
#include "util/arena.h"

#include <limits.h>

/* What a good run took: a trace of it, or its figures. A time that is not set is negative. */
typedef struct {
    char trace[PATH_MAX]; /* as seen from the working folder, or empty */
    int64_t iteration, window;
    double noise;
} gs_baseline;

/* A limit that is not set is negative. */
typedef struct {
    double launches, copies, allocations, syncs, pageable_copies, module_loads;
    double idle_share;
    int64_t p50, p99, max;
    int64_t deadline_misses;
    GS_LIST(const char *) forbid; /* rules */
    gs_baseline baseline;
} gs_budgets;

typedef struct {
    const char *path; /* NULL where there is no file */
    gs_settings settings;
    gs_budgets budgets;
    bool has_budgets;        /* the file has that section, and something in it */
    bool deadline_is_option; /* it was given on the command line */
    gs_arena arena;
} gs_config;

/* Defaults, then the file (`path`, else GAPSCOPE_CONFIG, else ./gapscope.yaml if there is one),
 * then GAPSCOPE_DEADLINE and GAPSCOPE_LOOP. The whole file is checked, whichever part is wanted.
 * Release it with gs_config_free, even after a failure. */
int gs_config_load(gs_config *config, const char *path, gs_error *error);
/* The defaults, then the document. */
int gs_config_read(gs_config *config, gs_document *document, gs_error *error);
void gs_config_free(gs_config *config);

#endif
