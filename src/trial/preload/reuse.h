/* The `reuse` experiment: what the program frees is kept for its next like request. */
#ifndef GS_TRIAL_PRELOAD_REUSE_H
#define GS_TRIAL_PRELOAD_REUSE_H

#include "trial/preload/driver.h"

typedef enum {
    GS_OBJECT_DEVICE,
    GS_OBJECT_PITCHED,
    GS_OBJECT_MANAGED,
    GS_OBJECT_PINNED,
    GS_OBJECT_STREAM,
    GS_OBJECT_EVENT,
} gs_object_kind;

typedef struct {
    gs_object_kind kind;
    CUcontext context;
    uint64_t options; /* flags and the like, which have to be the same */
    size_t size;
    /* What the driver gives. */
    uintptr_t handle;
    size_t pitch;
} gs_driver_object;

/* Completes the request from what is kept, if it can. */
bool gs_reuse_serve(gs_driver_object *request);
/* One that the driver has just made. */
void gs_reuse_adopt(const gs_driver_object *object);
/* Takes the place of a free or destroy, unless it returns false. `kinds` has a bit for each kind
 * that the call accepts. */
bool gs_reuse_keep(uintptr_t handle, unsigned kinds, CUresult *result);
/* For one that the program has changed, so that it is no longer as good as new. */
void gs_reuse_disown(uintptr_t handle);

size_t gs_reuse_kept_device_bytes(void);
/* Frees all that is kept, and says whether there was any. */
bool gs_reuse_release(void);
/* The same, and forgets what the program holds, before a context may go. */
void gs_reuse_close(void);

#endif
