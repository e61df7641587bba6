/* All the other calls, by family. The first role that matches a name is taken. */
#include "trial/preload/calls.h"

#include "trial/preload/shim.h"
#include "trial/preload/visible.h"

CUresult gs_calls_find_function(gs_entry_call *call)
{
    CUresult result = gs_entry_forward(call);
    void **function = (void **)call->words[1];
    if (result == CUDA_SUCCESS && function)
        *function = gapscope_trial_wrap((const char *)call->words[0], *function);
    return result;
}

/* Which memory a node writes is not read from it. */
static CUresult add_node(gs_entry_call *call)
{
    gs_visible_expose_all();
    return gs_calls_pass(call);
}

const gs_entry_role gs_other_roles[] = {
    {"cuGetProcAddress*", gs_calls_find_function},

    /* These neither wait for work, nor issue any, nor change what it will do. */
    {"cuCtxGet*"},
    {"cuCtxPopCurrent*"},
    {"cuCtxPushCurrent*"},
    {"cuCtxSetCurrent*"},
    {"cuDeviceGetGraphMemAttribute*", gs_calls_pass},
    {"cuDeviceGet*"},
    {"cuDevicePrimaryCtxGetState*"},
    {"cuDriverGetVersion*"},
    {"cuFuncGet*"},
    {"cuGetError*"},
    {"cuGetExportTable*"},
    {"cuKernelGet*"},
    {"cuLibraryGetKernel*"},
    {"cuLibraryGetModule*"},
    {"cuMemGetAddressRange*"},
    {"cuMemHostGet*"},
    {"cuModuleGetFunction*"},
    {"cuOccupancy*"},
    {"cuPointerGet*"},
    {"cuStreamGet*"},
    {"cuStreamIsCapturing*"},
    {"cuTensorMap*"},
    {"cuThreadExchangeStreamCaptureMode*"},

    /* These may do work that the host sees. */
    {"cuGraphLaunch*", gs_calls_pass_unknown},
    {"cuStreamAddCallback*", gs_calls_pass_unknown},
    {"cuGraphAddKernelNode*", add_node},
    {"cuGraphAddMemcpyNode*", add_node},
    {"cuGraphAddNode*", add_node},

    /* The rest of these families do not. */
    {"cuArray*", gs_calls_pass},
    {"cuCtx*", gs_calls_pass},
    {"cuDevice*", gs_calls_pass},
    {"cuEvent*", gs_calls_pass},
    {"cuFunc*", gs_calls_pass},
    {"cuGraph*", gs_calls_pass},
    {"cuInit*", gs_calls_pass},
    {"cuKernel*", gs_calls_pass},
    {"cuLibrary*", gs_calls_pass},
    {"cuLink*", gs_calls_pass},
    {"cuMem*", gs_calls_pass},
    {"cuMipmappedArray*", gs_calls_pass},
    {"cuModule*", gs_calls_pass},
    {"cuProfiler*", gs_calls_pass},
    {"cuStream*", gs_calls_pass},
    {"cuSurf*", gs_calls_pass},
    {"cuTex*", gs_calls_pass},

    {"*", gs_calls_pass_unknown},
    {0},
};
