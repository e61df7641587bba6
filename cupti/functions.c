#include "cupti/functions.h"

#include "trace/api.h"

#include <stdio.h>
#include <string.h>

gs_function gs_functions[GS_FUNCTION_COUNT];

/* These only read or set the calling thread's own state, and come with nearly every launch. */
static const char *const cheap[] = {
    "cuCtxGetApiVersion",
    "cuCtxGetCurrent",
    "cuCtxGetDevice",
    "cuCtxGetId",
    "cuCtxPopCurrent",
    "cuCtxPushCurrent",
    "cuDevicePrimaryCtxGetState",
    "cuFuncGetName",
    "cuGetErrorName",
    "cuGetErrorString",
    "cuGetExportTable",
    "cuGetProcAddress",
    "cuKernelGetAttribute",
    "cuKernelGetName",
    "cuStreamGetCaptureInfo",
    "cuStreamGetCtx",
    "cuStreamIsCapturing",
    "cuThreadExchangeStreamCaptureMode",
    "cudaGetDevice",
    "cudaGetErrorName",
    "cudaGetErrorString",
    "cudaGetExportTable",
    "cudaGetKernel",
    "cudaGetLastError",
    "cudaGetProcAddress",
    "cudaPeekAtLastError",
    "cudaPopCallConfiguration",
    "cudaPushCallConfiguration",
    "cudaRegisterFunction",
    "cudaRegisterHostVar",
    "cudaRegisterVar",
    "cudaStreamGetCaptureInfo",
    "cudaStreamIsCapturing",
    "cudaThreadExchangeStreamCaptureMode",
};

static gs_role role_of(const char *name)
{
    for (size_t i = 0; i < GS_COUNT(cheap); i++)
        if (strcmp(name, cheap[i]) == 0)
            return GS_ROLE_IGNORED;
    if (strstr(name, "ProfilerSt"))
        return strstr(name, "Start") ? GS_ROLE_PROFILER_START : GS_ROLE_PROFILER_STOP;
    if (strstr(name, "GraphCreate") || strstr(name, "GraphInstantiate"))
        return GS_ROLE_MAKE_GRAPH;
    gs_api api = gs_api_classify(name);
    switch (api.class) {
    case GS_API_LAUNCH:
        return GS_ROLE_LAUNCH;
    case GS_API_DEVICE_SYNC:
    case GS_API_STREAM_SYNC:
    case GS_API_EVENT_SYNC:
        return GS_ROLE_SYNC;
    case GS_API_CAPTURE:
        return strstr(name, "Begin") ? GS_ROLE_BEGIN_CAPTURE : GS_ROLE_END_CAPTURE;
    case GS_API_CONTEXT:
        if (strstr(name, "Destroy") || strstr(name, "Reset"))
            return GS_ROLE_DESTROY_CONTEXT;
        return strstr(name, "Create") || strstr(name, "Retain") ? GS_ROLE_CREATE_CONTEXT
                                                                : GS_ROLE_PLAIN;
    default:
        return gs_api_issues_work(&api) ? GS_ROLE_OTHER_WORK : GS_ROLE_PLAIN;
    }
}

static CUpti_CallbackDomain domain_of(uint32_t number)
{
    return number < GS_FUNCTIONS_PER_DOMAIN ? CUPTI_CB_DOMAIN_DRIVER_API
                                            : CUPTI_CB_DOMAIN_RUNTIME_API;
}

static CUpti_CallbackId id_of(uint32_t number)
{
    return number % GS_FUNCTIONS_PER_DOMAIN;
}

void gs_functions_load(void)
{
    enum {
        LONGEST_NAME = 96
    };
    static char names[GS_FUNCTION_COUNT][LONGEST_NAME];
    for (uint32_t number = 0; number < GS_FUNCTION_COUNT; number++) {
        const char *name = NULL;
        if (!id_of(number) || gs_cupti.GetCallbackName(domain_of(number), id_of(number), &name) ||
            !name)
            continue;
        (void)snprintf(names[number], sizeof names[number], "%s", name);
        name = gs_api_plain_name(names[number]);
        gs_functions[number] = (gs_function){name, role_of(name)};
    }
}

void gs_functions_enable(CUpti_SubscriberHandle subscriber, gs_role first, gs_role last, bool on)
{
    for (uint32_t number = 0; number < GS_FUNCTION_COUNT; number++)
        if (gs_functions[number].role >= first && gs_functions[number].role <= last)
            gs_cupti.EnableCallback(on, subscriber, domain_of(number), id_of(number));
}
