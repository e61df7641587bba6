/* The driver's own functions, for the calls that the experiments make themselves. */
#ifndef GS_TRIAL_PRELOAD_DRIVER_H
#define GS_TRIAL_PRELOAD_DRIVER_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

/* Older headers lack these. */
/* NOLINTBEGIN(readability-redundant-declaration) */
CUresult cuFuncGetName(const char **name, CUfunction hfunc);
CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize);
/* NOLINTEND(readability-redundant-declaration) */

/* clang-format off */
#define GS_REAL_FUNCTIONS(X)                                                                       \
    X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxPopCurrent) X(cuCtxPushCurrent)                    \
    X(cuCtxSynchronize) X(cuDeviceGetAttribute) X(cuDeviceGetMemPool) X(cuDeviceTotalMem)          \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventQuery) X(cuEventRecord) X(cuFuncGetAttribute)      \
    X(cuFuncGetName) X(cuFuncGetParamInfo) X(cuGraphAddKernelNode) X(cuGraphAddMemcpyNode)         \
    X(cuGraphAddMemsetNode) X(cuGraphCreate) X(cuGraphDestroy) X(cuGraphExecDestroy)               \
    X(cuGraphExecKernelNodeSetParams) X(cuGraphExecMemcpyNodeSetParams)                            \
    X(cuGraphExecMemsetNodeSetParams) X(cuGraphInstantiateWithFlags)                               \
    X(cuGraphKernelNodeSetAttribute) X(cuGraphLaunch) X(cuKernelGetFunction) X(cuLaunchHostFunc)   \
    X(cuLaunchKernel) X(cuLaunchKernelEx) X(cuMemFree) X(cuMemFreeHost) X(cuMemHostRegister)       \
    X(cuMemHostUnregister) X(cuMemPoolGetAttribute) X(cuMemPoolSetAttribute) X(cuMemPoolTrimTo)    \
    X(cuMemcpyDtoDAsync) X(cuMemsetD16Async) X(cuMemsetD32Async) X(cuMemsetD8Async)                \
    X(cuPointerGetAttributes) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamGetCtx)               \
    X(cuStreamIsCapturing) X(cuStreamQuery) X(cuStreamSynchronize) X(cuStreamWaitEvent)
/* clang-format on */

/* One that the driver lacks returns CUDA_ERROR_NOT_SUPPORTED. */
typedef struct {
#define GS_REAL_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    GS_REAL_FUNCTIONS(GS_REAL_MEMBER)
} gs_real_functions;

extern gs_real_functions gs_real;

/* A stream as a call means it. Its handle is never NULL. */
typedef struct {
    CUcontext context;
    CUstream handle;
    uint64_t owner; /* of a per-thread default stream, else 0 */
} gs_stream_key;

typedef struct {
    CUmemorytype type; /* 0 for pageable memory */
    bool is_managed;
    bool is_plain; /* device memory that holds the whole range, and whose copies do not block */
    int device;
    uint64_t buffer; /* a number that no other allocation has had */
} gs_pointer_facts;

void gs_real_find(void);

CUcontext gs_context_current(void);
/* Makes it current. Give the result to gs_context_leave. */
bool gs_context_enter(CUcontext context);
void gs_context_leave(bool entered);
/* Of the current context's device; 0 where it is not known. */
int gs_context_attribute(CUdevice_attribute attribute);

bool gs_stream_is_capturing(CUstream stream);
gs_pointer_facts gs_pointer_examine(CUdeviceptr address, size_t size);

static inline bool gs_streams_equal(const gs_stream_key *a, const gs_stream_key *b)
{
    return a->handle == b->handle && a->context == b->context && a->owner == b->owner;
}

#endif
