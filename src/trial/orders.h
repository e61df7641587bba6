/* All that passes between the commands and their preloaded library: orders go in through the
 * environment, and each process leaves a tally in a file. Both sides are of one build. */
#ifndef GS_TRIAL_ORDERS_H
#define GS_TRIAL_ORDERS_H

#include "findings/experiment.h"

#include <limits.h>
#include <stdint.h>

#define GS_TRIAL_LIBRARY "libgapscope-trial.so"
#define GS_ORDERS_VARIABLE "GAPSCOPE_ORDERS"
#define GS_TALLY_SUFFIX ".tally"

enum {
    GS_MOST_ORDERED_PLACES = 1024,
    GS_MOST_LAPS = 4,
    GS_LONGEST_GRAPH = 256
};

#define GS_ANY_PLACE 0

/* An experiment acts on the calls that have the place anywhere on their stacks. */
typedef struct {
    uint64_t key;  /* from gs_place_key, or GS_ANY_PLACE */
    uint32_t kind; /* gs_experiment_kind; settings have no places */
    /* For a graph: a stream's launches, memsets and device copies repeat after `period` of them,
     * or that is 0; and a graph takes at most `length`. */
    uint32_t period, length;
    /* For reuse and no-wait: a wait need not order the work of different streams. */
    bool independent;
} gs_ordered_place;

/* Calls of the program's that succeeded, over all threads, less those that a capture took. */
typedef enum {
    GS_COUNTED_LAUNCHES, /* of kernels and of graphs */
    GS_COUNTED_COPIES,   /* and memsets */
    GS_COUNTED_ALLOCATIONS,
    GS_COUNTED_KINDS
} gs_counted;

/* A part of the run to time: from just before the call numbered `first`, from 0, to just before the
 * one numbered `last`. */
typedef struct {
    int64_t first, last;
    /* For a paced loop. Its time is then that of each thread from call to call, added up, less the
     * gaps of at least this many nanoseconds. Else 0. */
    int64_t pause;
    uint32_t counted; /* gs_counted */
    bool through;     /* it ends just after `last` */
    bool waits;       /* for the GPU, at both ends */
} gs_lap;

typedef struct {
    char folder[PATH_MAX]; /* absolute, for the tallies; empty for none */
    bool checks;           /* take digests, which is slow */
    uint32_t settings;     /* of gs_experiment_setting */
    uint32_t lap_count, place_count;
    gs_lap laps[GS_MOST_LAPS];
    gs_ordered_place places[GS_MOST_ORDERED_PLACES];
} gs_orders;

/* Why an experiment left a call as it was. */
typedef enum {
    GS_UNHINDERED,
    GS_HINDERED_BY_PINNED,
    GS_HINDERED_BY_MANAGED,
    GS_HINDERED_BY_SYSTEM_MEMORY,
    GS_HINDERED_BY_SHARING,
    GS_HINDERED_BY_STREAMS,
    GS_HINDERED_BY_HOST_WORK,
    GS_HINDERED_BY_CLOCK,
    GS_HINDERED_BY_CAPTURE,
    GS_HINDERED_BY_SHORT_RUNS,
    GS_HINDERED_BY_VARIETY,
    GS_HINDERED_BY_MEMORY,
    GS_HINDERED_BY_DRIVER,
    GS_HINDRANCES
} gs_hindrance;

/* Each is a sum, so the order of threads and processes does not matter. */
typedef enum {
    GS_DIGEST_LAUNCHES,  /* kernels' names, grids and blocks */
    GS_DIGEST_ARGUMENTS, /* numbers, and whether a pointer is null; a struct's padding is chance */
    GS_DIGEST_DOWNLOADS, /* each copy to the host, as it arrived */
    GS_DIGEST_MEMORY,    /* managed and mapped memory, as it was when freed or at the end */
    GS_DIGESTS
} gs_digest_kind;

/* A file in the orders' folder for each process that used the driver. It is kept up to date, so it
 * holds what was seen however the process ended. */
typedef struct {
    int64_t counts[GS_COUNTED_KINDS];
    int64_t times[GS_MOST_LAPS]; /* in nanoseconds; 0 for one that was not run through */
    uint64_t digests[GS_DIGESTS];
    int64_t early_touches; /* the host used a buffer that `pin` was still copying */
    /* The calls that each experiment changed, and those at its places that it did not. */
    int64_t changed[GS_EXPERIMENT_KINDS];
    int64_t left[GS_EXPERIMENT_KINDS][GS_HINDRANCES];
    int64_t graphs_built, graphs_launched, nodes_patched;
} gs_process_tally;

/* `file` is a module's build id in hexadecimal, or its name without folders if it has none, and
 * `position` a return address as the trace's frames have it. Or they are a Python file's real path
 * and a line. */
uint64_t gs_place_key(const char *file, int64_t position);

/* Puts them in this process's environment, for its children. */
void gs_orders_export(const gs_orders *orders);
/* False where the environment has none that this build wrote. */
bool gs_orders_import(gs_orders *orders);

/* A clause, such as "the host can see pinned memory". */
const char *gs_hindrance_text(gs_hindrance hindrance);

#endif
