#include "cupti/functions.h"

#include "cupti/facts/nodes.h"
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
    "cuFuncGetParamInfo",
    "cuGetErrorName",
    "cuGetErrorString",
    "cuGetExportTable",
    "cuGetProcAddress",
    "cuKernelGetAttribute",
    "cuKernelGetName",
    "cuKernelGetParamInfo",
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
    if (strstr(name, "ConditionalHandleCreate"))
        return GS_ROLE_MAKE_CONDITION;
    gs_api api = gs_api_classify(name);
    switch (api.class) {
    case GS_API_LAUNCH:
        return GS_ROLE_LAUNCH;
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

static const gs_fact_reader *find_reader(const gs_fact_reader *list, const char *name)
{
    for (const gs_fact_reader *reader = list; reader->function; reader++) {
        size_t length = strlen(reader->function);
        if (strncmp(name, reader->function, length) == 0 &&
            (!name[length] || strncmp(name + length, "_pt", 3) == 0))
            return reader;
    }
    return NULL;
}

static void add_reader(gs_function *function, const char *name, bool is_light)
{
    static const struct {
        const gs_fact_reader *list;
        bool is_lasting, reads_data;
    } lists[] = {
        {gs_memory_readers, .is_lasting = true},
        {gs_setting_readers, .is_lasting = true},
        {gs_link_readers},
        {gs_node_readers},
        {gs_argument_readers, .reads_data = true},
        {gs_transfer_readers, .reads_data = true},
    };
    for (size_t i = 0; i < GS_COUNT(lists) && !function->reader; i++) {
        if (!is_light || !lists[i].reads_data)
            function->reader = find_reader(lists[i].list, name);
        function->is_lasting |= function->reader && lists[i].is_lasting;
    }
}

void gs_functions_load(bool is_light)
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
        const char *plain = gs_api_plain_name(names[number]);
        gs_role role = role_of(plain);
        gs_functions[number] = (gs_function){plain,
                                             role,
                                             NULL,
                                             role >= GS_ROLE_MAKE_GRAPH,
                                             strstr(name, "_pt") != NULL,
                                             gs_node_kind_of(plain)};
        add_reader(&gs_functions[number], name, is_light);
    }
}

void gs_functions_enable_lasting(CUpti_SubscriberHandle subscriber)
{
    for (uint32_t number = 0; number < GS_FUNCTION_COUNT; number++)
        if (gs_functions[number].is_lasting)
            gs_cupti.EnableCallback(1, subscriber, domain_of(number), id_of(number));
}

void gs_functions_enable(CUpti_SubscriberHandle subscriber, bool on)
{
    for (uint32_t number = 0; number < GS_FUNCTION_COUNT; number++)
        if (gs_functions[number].role != GS_ROLE_IGNORED && !gs_functions[number].is_lasting)
            gs_cupti.EnableCallback(on, subscriber, domain_of(number), id_of(number));
}
