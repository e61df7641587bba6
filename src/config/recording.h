/* What the recorder is asked to do. The command passes its options on as GAPSCOPE_* variables, and
 * the recorder reads those and the YAML file, so both ways of starting it behave alike. */
#ifndef GS_CONFIG_RECORDING_H
#define GS_CONFIG_RECORDING_H

#include "util/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* Each member is an option (--graph-nodes), a variable (GAPSCOPE_GRAPH_NODES) and a key under
 * `record:` (graph_nodes). Empty or 0 means not set. */
typedef struct {
    char output[PATH_MAX];                   /* the folder */
    char cupti[PATH_MAX];                    /* the libcupti to load */
    char loop[256];                          /* nvtx:NAME, kernel:NAME or site:FILE:LINE */
    char writer_cpus[256];                   /* such as 0,4-7 */
    int64_t delay, duration, ring, deadline; /* nanoseconds */
    int64_t max_size;                        /* bytes */
    bool graph_nodes, light, paused, sample, gpu_clocks, migrations, submit_times;
    bool python_lines; /* on unless turned off */
} gs_recording;

/* Defaults, then the file (GAPSCOPE_CONFIG, else ./gapscope.yaml if there is one), then the
 * variables. Safe inside a traced program: it never prints and never ends the process. */
int gs_recording_load(gs_recording *recording, gs_error *error);

#endif
