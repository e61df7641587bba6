/* Launches of kernels. */
#include "tests/trial/driver/sim.h"

static CUresult take_buffer(operation *work, void **extra, size_t needed)
{
    const void *bytes = NULL;
    size_t size = 0;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2)
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            bytes = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = *(size_t *)extra[1];
    if (!bytes || size != needed)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(work->arguments, bytes, size);
    return CUDA_SUCCESS;
}

CUresult sim_describe_launch(operation *work, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    CUfunction function = launch->func ? launch->func : (CUfunction)launch->kern;
    if (!function)
        return CUDA_ERROR_INVALID_HANDLE;
    const kernel *code = sim_kernel(function);
    uint64_t threads = (uint64_t)launch->blockDimX * launch->blockDimY * launch->blockDimZ;
    if (!threads || threads > 1024 || launch->sharedMemBytes > 48 << 10 ||
        launch->gridDimX - 1 >= INT32_MAX || launch->gridDimY - 1 >= 65535 ||
        launch->gridDimZ - 1 >= 65535 || !launch->kernelParams == !launch->extra)
        return CUDA_ERROR_INVALID_VALUE;
    *work = (operation){code->run,    "kernels",        function,
                        function->id, launch->gridDimX, launch->blockDimX};
    if (launch->extra)
        return take_buffer(work, launch->extra,
                           code->offsets[code->count - 1] + code->sizes[code->count - 1]);
    for (size_t i = 0; i < code->count; i++)
        memcpy(work->arguments + code->offsets[i], launch->kernelParams[i], code->sizes[i]);
    return CUDA_SUCCESS;
}

/* They change no result, but each kernel that is sent adds its own to the counter "attributes". */
CUresult sim_set_attribute(operation *work, CUlaunchAttributeID id,
                           const CUlaunchAttributeValue *value)
{
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        work->priority = (unsigned)-value->priority;
    if (id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        return CUDA_SUCCESS;
    work->cluster = value->clusterDim.x;
    return work->cluster && work->grid % work->cluster ? CUDA_ERROR_INVALID_CLUSTER_SIZE
                                                       : CUDA_SUCCESS;
}

static CUresult launch(const CUlaunchConfig *how, bool per_thread, CUfunction function,
                       void **arguments, void **extra)
{
    sim_spend(1);
    sim_wait_for_room(STREAM(how->hStream));
    operation work;
    TRY(sim_describe_launch(
        &work, &(CUDA_KERNEL_NODE_PARAMS){function, how->gridDimX, how->gridDimY, how->gridDimZ,
                                          how->blockDimX, how->blockDimY, how->blockDimZ,
                                          how->sharedMemBytes, arguments, extra}));
    for (unsigned i = 0; i < how->numAttrs; i++)
        TRY(sim_set_attribute(&work, how->attrs[i].id, &how->attrs[i].value));
    return sim_send(STREAM(how->hStream), &work, (mark){0});
}

#define SHAPE                                                                                      \
    unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, \
        CUstream stream
#define CONFIGURATION (&(CUlaunchConfig){gx, gy, gz, bx, by, bz, shared, stream})

TWINS(cuLaunchKernel, _ptsz, (CUfunction function, SHAPE, void **arguments, void **extra),
      TRACED(cuLaunchKernel, launch(CONFIGURATION, per_thread, function, arguments, extra),
             function, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra))
TWINS(cuLaunchCooperativeKernel, _ptsz, (CUfunction function, SHAPE, void **arguments),
      launch(CONFIGURATION, per_thread, function, arguments, NULL))
TWINS(cuLaunchKernelEx, _ptsz,
      (const CUlaunchConfig *how, CUfunction function, void **arguments, void **extra),
      launch(how, per_thread, function, arguments, extra))
