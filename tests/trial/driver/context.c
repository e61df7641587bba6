/* The one device and its primary context. */
#include "tests/trial/driver/sim.h"

#include <unistd.h>

struct CUctx_st sim_context;
static _Thread_local CUcontext stack[16];
static _Thread_local size_t depth;

CUresult sim_check_context(void)
{
    if (!stack[depth])
        return CUDA_ERROR_INVALID_CONTEXT;
    return sim_context.active ? sim_context.fault : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

/* Like the real driver, it is gone for whatever runs later in the exit. */
static void end(void)
{
    pthread_mutex_lock(&sim_lock);
    sim_context.ended = true;
    pthread_mutex_unlock(&sim_lock);
    sim_stop_gpu();
}

static pid_t starter;

static void end_unless_forked(void)
{
    if (getpid() == starter)
        end();
}

static CUresult start(void)
{
    if (sim_context.started)
        return CUDA_SUCCESS;
    sim_context.started = true;
    starter = getpid();
    sim_reset_streams();
    sim_start_gpu();
    atexit(end_unless_forked);
    sim_trace_start();
    return CUDA_SUCCESS;
}

static CUresult retain(CUcontext *context)
{
    bool is_new = !sim_context.active;
    sim_context.active = true;
    if (is_new)
        sim_trace_context();
    return ANSWER(context, &sim_context);
}

static CUresult reset(void)
{
    sim_wait_for_all();
    sim_reset_streams();
    sim_reset_modules();
    sim_reset_memory();
    sim_context = (struct CUctx_st){.started = true, .resets = sim_context.resets + 1};
    return CUDA_SUCCESS;
}

static int attribute(CUdevice_attribute which)
{
    switch (which) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
        return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
        return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
        return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
        return 65535;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
        return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return 132;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return 9;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
        return 1;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
        return getenv("SIM_PAGEABLE") != NULL;
    default:
        return 0;
    }
}

static CUresult push(CUcontext context)
{
    if (depth + 1 == COUNT(stack))
        sim_abort("contexts are pushed and never popped");
    return context == &sim_context ? ANSWER(&stack[++depth], context) : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult pop(CUcontext *context)
{
    if (!stack[depth])
        return CUDA_ERROR_INVALID_CONTEXT;
    if (context)
        *context = stack[depth];
    stack[depth] = NULL;
    depth -= depth > 0;
    return CUDA_SUCCESS;
}

static CUresult synchronize(void)
{
    for (CUstream stream = sim_streams; stream < sim_streams + MOST_STREAMS; stream++)
        TRY(sim_refuse_if_capturing(stream));
    return sim_wait_for_all();
}

ENTRY_WITHOUT_CONTEXT(cuInit, (unsigned flags), start())
ENTRY_WITHOUT_CONTEXT(cuDriverGetVersion, (int *version), ANSWER(version, 13000))
ENTRY_WITHOUT_CONTEXT(cuDeviceGetCount, (int *count), ANSWER(count, 1))
ENTRY_WITHOUT_CONTEXT(cuDeviceGet, (CUdevice * device, int ordinal), ANSWER(device, 0))
ENTRY_WITHOUT_CONTEXT(cuDeviceGetAttribute, (int *value, CUdevice_attribute which, CUdevice device),
                      ANSWER(value, attribute(which)))
ENTRY_WITHOUT_CONTEXT(cuDeviceTotalMem_v2, (size_t * bytes, CUdevice device),
                      ANSWER(bytes, TOTAL_MEMORY))
ENTRY_WITHOUT_CONTEXT(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device),
                      retain(context))
ENTRY_WITHOUT_CONTEXT(cuDevicePrimaryCtxReset_v2, (CUdevice device), reset())
ENTRY_WITHOUT_CONTEXT(cuDevicePrimaryCtxSetFlags_v2, (CUdevice device, unsigned flags),
                      ANSWER(&sim_context.flags, flags))
ENTRY_WITHOUT_CONTEXT(cuCtxSetCurrent, (CUcontext context), ANSWER(&stack[depth], context))
ENTRY_WITHOUT_CONTEXT(cuCtxGetCurrent, (CUcontext * context), ANSWER(context, stack[depth]))
ENTRY_WITHOUT_CONTEXT(cuCtxPushCurrent_v2, (CUcontext context), push(context))
ENTRY_WITHOUT_CONTEXT(cuCtxPopCurrent_v2, (CUcontext * context), pop(context))
ENTRY(cuCtxGetDevice, (CUdevice * device), ANSWER(device, 0))
ENTRY(cuCtxGetFlags, (unsigned *flags), ANSWER(flags, sim_context.flags))
ENTRY(cuCtxSynchronize, (void), synchronize())
ENTRY_WITHOUT_CONTEXT(cuCtxSynchronize_v2, (CUcontext context),
                      context || stack[depth] ? synchronize() : CUDA_ERROR_INVALID_CONTEXT)
