/* What is known of the kernels that have been launched. All of it is for the lock's holder. */
#ifndef GS_TRIAL_PRELOAD_KERNELS_H
#define GS_TRIAL_PRELOAD_KERNELS_H

#include "trial/orders.h"
#include "trial/preload/driver.h"

enum {
    GS_MOST_PARAMETERS = 256
};

/* A launch as the program made it. */
typedef struct {
    CUfunction handle; /* or a CUkernel */
    unsigned grid[3], block[3], shared;
    const CUlaunchAttribute *attributes;
    unsigned attribute_count;
    void **arguments, **extra;
} gs_launch_request;

typedef struct {
    uint32_t offset, size;
    bool is_number; /* or a pointer; for digests */
} gs_kernel_parameter;

typedef struct gs_known_kernel {
    CUfunction handle, function;
    const gs_ordered_place *place; /* of a graph, once it has been launched from one */
    uint64_t launches;             /* that went out as they were */
    uint64_t name_digest;          /* 0 until a digest is taken */
    uint64_t settings, settings_serial;
    bool has_layout, has_clusters;
    uint32_t argument_size, parameter_count;
    gs_kernel_parameter parameters[];
} gs_known_kernel;

/* NULL for one that has not been learnt. It lasts until gs_kernels_forget. */
gs_known_kernel *gs_kernels_find(CUfunction handle, CUcontext context);
/* After a launch of it has succeeded. NULL without memory. */
gs_known_kernel *gs_kernels_learn(CUfunction handle, CUcontext context);
void gs_kernels_forget(void);

/* A hash of the attributes that the program has given it. */
uint64_t gs_kernel_settings(gs_known_kernel *kernel);
/* Whether `setting`, a hash of what is set, has that value already. */
bool gs_kernels_have_setting(CUfunction handle, uint64_t setting, int value);
void gs_kernels_note_setting(CUfunction handle, uint64_t setting, int value);

/* Work is held only if work like it has succeeded, so a bad call fails by itself. `form` is a hash
 * of all that the driver checks. */
void gs_form_prove(uint64_t form);
bool gs_form_is_proven(uint64_t form);

/* Where the launch has that argument; NULL if it lacks it. */
const void *gs_launch_argument(const gs_launch_request *request,
                               const gs_kernel_parameter *parameter, uint32_t index);

#endif
