/* How much of a GPU a kernel launch can fill, from its geometry and resources. This is theory: it
 * says nothing of how busy the resident warps are, and it ignores clusters. */
#ifndef GS_MODEL_OCCUPANCY_H
#define GS_MODEL_OCCUPANCY_H

#include "trace/rows.h"

#include <stdbool.h>

/* The limit of a resource that the kernel does not use. */
#define GS_UNLIMITED INT64_C(0x7fffffff)

typedef enum {
    GS_LIMIT_WARPS,  /* the SM's warp slots */
    GS_LIMIT_BLOCKS, /* the SM's block slots: the blocks are too small to fill it */
    GS_LIMIT_REGISTERS,
    GS_LIMIT_SHARED,
    GS_LIMIT_COUNT,
} gs_limit;

typedef struct {
    int64_t threads, warps;         /* of a block */
    int64_t blocks;                 /* of the grid */
    int64_t warps_per_sm;           /* the device's */
    int64_t limits[GS_LIMIT_COUNT]; /* the blocks that each resource allows on an SM */
    int64_t blocks_per_sm;          /* the least of them */
    gs_limit limiter;               /* the first that allows no more */
    double theoretical;             /* the share of an SM's warp slots that those blocks take */
    /* These three are 0 where the number of SMs is not known. */
    int64_t capacity; /* the blocks that the GPU holds at once */
    double waves;     /* blocks over capacity */
    double filled;    /* the GPU's warp slots in use, as a mean over whole waves */
} gs_occupancy;

/* One change to a launch that puts more warps on an SM. */
typedef struct {
    enum {
        GS_LIFT_NONE,
        GS_LIFT_REGISTERS,  /* at most `value` registers a thread */
        GS_LIFT_SHARED,     /* at most `value` bytes of shared memory a block */
        GS_LIFT_CARVEOUT,   /* no preferred carve-out */
        GS_LIFT_BLOCK_SIZE, /* `value` threads a block */
    } kind;
    int64_t value;
    int64_t blocks_per_sm; /* after the change */
    double theoretical;
} gs_lift;

/* The device with each limit that is 0 taken from its architecture, where that is known. */
gs_device_row gs_device_complete(const gs_device_row *device);

/* False, with `occupancy` zeroed, for a shape that is no kernel with a known block size, or a
 * device with unknown limits. False too if not one block fits, but then `limits` says why. */
bool gs_occupancy_compute(gs_occupancy *occupancy, const gs_device_row *device,
                          const gs_shape_row *shape);

/* The smallest cut in the limiting resource that helps, or else the nearest of the best block
 * sizes. The grid is not considered: with under one wave, only more blocks fill more of the GPU. */
gs_lift gs_occupancy_lift(const gs_device_row *device, const gs_shape_row *shape);

/* "warp slots", "block slots", "registers" or "shared memory". */
const char *gs_limit_name(gs_limit limit);

#endif
