/* A launch, memset or device copy in bytes of its own, so that it can be sent later, either as the
 * call that it was or as a node of a graph. */
#ifndef GS_TRIAL_PRELOAD_WORK_H
#define GS_TRIAL_PRELOAD_WORK_H

#include "trial/preload/kernels.h"

enum {
    GS_MOST_ARGUMENT_BYTES = 4096,
    GS_MOST_ATTRIBUTES = 4
};

typedef enum {
    GS_WORK_LAUNCH,
    GS_WORK_MEMSET,
    GS_WORK_COPY
} gs_work_kind;

/* It has no chance bytes, so memcmp tells whether two do the same. */
typedef struct {
    uint32_t size; /* with its tail; a multiple of 8 */
    gs_work_kind kind;
    uint64_t shape; /* a hash of what a node cannot change */
    union {
        struct {
            const gs_known_kernel *kernel;
            unsigned grid[3], block[3], shared, attribute_count;
        };
        struct {
            CUdeviceptr to, from;
            uint64_t count; /* of a memset's elements, or of a copy's bytes */
            unsigned value, element_size;
        };
    };
    /* A launch's attributes follow, and then its arguments. */
} gs_work;

typedef union {
    gs_work work;
    char bytes[sizeof(gs_work) + GS_MOST_ATTRIBUTES * sizeof(CUlaunchAttribute) +
               GS_MOST_ARGUMENT_BYTES];
} gs_work_room;

/* Work of one stream, end to end. */
typedef struct {
    char *bytes;
    size_t size;
    uint32_t count;
    uint64_t shape; /* of the stream and all the work */
    CUcontext context;
} gs_work_batch;

#define GS_EACH_WORK(work, batch)                                                                  \
    for (gs_work * (work) = (gs_work *)(batch)->bytes;                                             \
         (char *)(work) < (batch)->bytes + (batch)->size;                                          \
         (work) = (gs_work *)((char *)(work) + (work)->size))

/* Each is false for a call that a graph cannot stand for, or that might fail. `form` becomes what
 * gs_form_prove takes. */
bool gs_work_pack_launch(gs_work_room *room, const gs_launch_request *request,
                         gs_known_kernel *kernel, uint64_t *form);
bool gs_work_pack_memset(gs_work *work, CUdeviceptr to, unsigned value, unsigned element_size,
                         size_t count);
bool gs_work_pack_copy(gs_work *work, CUdeviceptr to, CUdeviceptr from, size_t bytes);

/* These need the work's context to be current. */
CUresult gs_work_send(gs_work *work, CUstream stream);
/* `*node` is the one that it follows, or NULL, and becomes the new one. */
CUresult gs_work_add_node(gs_work *work, CUgraph graph, CUcontext context, CUgraphNode *node);
CUresult gs_work_patch_node(gs_work *work, CUgraphExec graph, CUcontext context, CUgraphNode node);

#endif
